"""What lasts between questions: ids, the record of cells, the budget. It holds no array."""
