/* The loops over a capture's integers, which are a part of _compiled.c. twin_loops.py has them in
 * Python. Each takes `in_time` and then arrays; graph.py says what they mean.
 */
enum { MOST_ARRAYS = 10 };
typedef struct {
    int32_t *at;
    Py_ssize_t size, bytes;
} Ints;
typedef Py_ssize_t Loop(PyObject *in_time, const Ints *arrays);

static Py_ssize_t find_loop(PyObject *Py_UNUSED(in_time), const Ints *arrays) {
    Ints addresses = arrays[0], table = arrays[1], wanted = arrays[2], nodes = arrays[3];
    size_t mask = (size_t)table.size - 1;
    for (Py_ssize_t i = 0; i < nodes.size && table.size; i++) {
        uint64_t address = ((uint64_t *)wanted.at)[i];
        if (i + LOOK_AHEAD < nodes.size)
            PREFETCH(&table.at[first_slot(((uint64_t *)wanted.at)[i + LOOK_AHEAD], mask)]);
        if (address)
            nodes.at[i] = *slot_of((uint32_t *)table.at, mask, (uint64_t *)addresses.at, address) & mask;
    }
    return nodes.size;
}

static Py_ssize_t subtract_loop(PyObject *in_time, const Ints *arrays) {
    Ints edges = arrays[0], counts = arrays[1];
    for (Py_ssize_t i = 0, steps = 0; i < edges.size; i++) {
        if (step(in_time, &steps, 1) < 0) return -1;
        counts.at[edges.at[i]]--;
    }
    return edges.size;
}

static Py_ssize_t search_loop(PyObject *in_time, const Ints *arrays) {
    const int32_t *begins = arrays[0].at, *ends = arrays[1].at, *edges = arrays[2].at;
    Ints starts = arrays[3];
    int32_t *parents = arrays[4].at, *order = arrays[5].at;
    Py_ssize_t found = 0, steps = 0;
    for (Py_ssize_t i = 0; i < starts.size; i++)
        if (!parents[starts.at[i]]) parents[order[found++] = starts.at[i]] = starts.at[i];
    for (Py_ssize_t done = 0; done < found; done++) {
        int32_t node = order[done];
        if (step(in_time, &steps, 1) < 0) return -1;
        if (done + LOOK_AHEAD < found) PREFETCH(&edges[begins[order[done + LOOK_AHEAD]]]);
        for (int32_t edge = begins[node]; edge < ends[node]; edge++)
            if (!parents[edges[edge]]) parents[order[found++] = edges[edge]] = node;
    }
    return found;
}

static Py_ssize_t unseen_loop(PyObject *Py_UNUSED(in_time), const Ints *arrays) {
    Ints first = arrays[0], second = arrays[1], nodes = arrays[2];
    Py_ssize_t found = 0;
    for (int32_t node = 0; node < first.size; node++)
        if (!first.at[node] && !second.at[node]) nodes.at[found++] = node;
    return found;
}

/* It counts them all, also if there is not the room to list them. */
static Py_ssize_t nonzero_loop(PyObject *Py_UNUSED(in_time), const Ints *arrays) {
    Py_ssize_t found = 0;
    for (int32_t node = 0; node < arrays[0].size; node++)
        if (arrays[0].at[node] && found++ < arrays[1].size) arrays[1].at[found - 1] = node;
    return found;
}

static Py_ssize_t reverse_loop(PyObject *in_time, const Ints *arrays) {
    const int32_t *begins = arrays[0].at, *ends = arrays[1].at, *edges = arrays[2].at;
    Ints sources = arrays[3], offsets = arrays[4], turned = arrays[5];
    Py_ssize_t steps = 0;
    for (Py_ssize_t i = 0; i < sources.size; i++)
        for (int32_t edge = begins[sources.at[i]]; edge < ends[sources.at[i]]; edge++)
            offsets.at[edges[edge]]++;
    for (Py_ssize_t node = 1; node < offsets.size; node++) offsets.at[node] += offsets.at[node - 1];
    /* Filling each row from its end leaves its offset at its beginning. */
    for (Py_ssize_t i = sources.size; i--;) {
        if (step(in_time, &steps, 1) < 0) return -1;
        for (int32_t edge = begins[sources.at[i]]; edge < ends[sources.at[i]]; edge++)
            turned.at[--offsets.at[edges[edge]]] = sources.at[i];
    }
    return offsets.at[offsets.size - 1];
}

static Py_ssize_t chains_loop(PyObject *in_time, const Ints *arrays) {
    const int32_t *begins = arrays[0].at, *ends = arrays[1].at, *edges = arrays[2].at;
    Ints nodes = arrays[3];
    int32_t *stops = arrays[4].at, *heads = arrays[5].at;
    for (Py_ssize_t i = 0, steps = 0; i < nodes.size; i++) {
        int32_t top = nodes.at[i], length = 0;
        while (!heads[top]) {
            heads[top] = top; /* If the chain is a ring, it ends here. */
            if (stops[top] || ends[top] - begins[top] != 1) break;
            top = edges[begins[top]];
            length++;
        }
        if (step(in_time, &steps, length + 1) < 0) return -1;
        for (int32_t node = nodes.at[i]; length--; node = edges[begins[node]]) heads[node] = heads[top];
    }
    return nodes.size;
}

static Py_ssize_t total_loop(PyObject *Py_UNUSED(in_time), const Ints *arrays) {
    int64_t total = 0;
    for (Py_ssize_t node = 0; node < arrays[0].size / 2; node++) total += ((int64_t *)arrays[0].at)[node];
    return (Py_ssize_t)(total < 0 ? 0 : total);
}

typedef struct {
    int64_t bytes, earlier, root, next;
} Cohort;

static Py_ssize_t partition_loop(PyObject *in_time, const Ints *arrays) {
    const int32_t *begins = arrays[0].at, *ends = arrays[1].at, *edges = arrays[2].at;
    const int64_t *sizes = (int64_t *)arrays[3].at;
    const int32_t *closed = arrays[4].at, *starts = arrays[5].at;
    Ints offsets = arrays[6];
    int32_t *order = arrays[7].at, *cohort_of = arrays[8].at;
    Cohort *cohorts = (Cohort *)arrays[9].at;
    Py_ssize_t made = 1, room = arrays[9].size * 4 / (Py_ssize_t)sizeof(Cohort), steps = 0;
    for (Py_ssize_t root = 1; root < offsets.size; root++) {
        const int32_t *row = &starts[offsets.at[root - 1]], *end = &starts[offsets.at[root]];
        for (Py_ssize_t found = 0, done = 0;; done++) {
            if (step(in_time, &steps, end - row + 1) < 0) return -1;
            for (; row < end; row++) {
                Cohort *old = &cohorts[cohort_of[*row]];
                if (closed[*row] || old->root == root) continue;
                if (cohorts[old->next].root != root) {
                    if (made == room) return 0;
                    cohorts[old->next = made++] = (Cohort){0, cohort_of[*row], root, 0};
                }
                old->bytes -= sizes[*row];
                cohorts[old->next].bytes += sizes[*row];
                cohort_of[order[found++] = *row] = (int32_t)old->next;
            }
            if (done == found) break;
            row = &edges[begins[order[done]]], end = &edges[ends[order[done]]];
        }
    }
    return made;
}

/* Copies between a column and the list of its items at some places. An item has 4 or 8 bytes. */
static Py_ssize_t copy_items(Ints column, Ints places, Ints items, int is_storing) {
    int is_wide = items.bytes == 8 * places.size;
    if (!is_wide && items.bytes != 4 * places.size) return PyErr_SetNone(PyExc_ValueError), -1;
    for (Py_ssize_t i = 0; i < places.size; i++) {
        Py_ssize_t place = places.at[i];
        if (place < 0 || place >= column.size >> is_wide) return PyErr_SetNone(PyExc_IndexError), -1;
        int32_t *there = &column.at[place << is_wide], *here = &items.at[i << is_wide];
        for (int half = 0; half <= is_wide; half++)
            if (is_storing) there[half] = here[half];
            else here[half] = there[half];
    }
    return places.size;
}

static Py_ssize_t take_loop(PyObject *Py_UNUSED(in_time), const Ints *arrays) {
    return copy_items(arrays[0], arrays[1], arrays[2], 0);
}

static Py_ssize_t put_loop(PyObject *Py_UNUSED(in_time), const Ints *arrays) {
    return copy_items(arrays[2], arrays[0], arrays[1], 1);
}

/* known_owners.py says what this one means. */
static Py_ssize_t recognise_loop(PyObject *Py_UNUSED(in_time), const Ints *arrays) {
    const uint64_t *starts = (uint64_t *)arrays[0].at, *old_starts = (uint64_t *)arrays[2].at;
    const int32_t *kinds = arrays[1].at, *old_kinds = arrays[3].at;
    const char *may_return = (char *)arrays[4].at;
    char *states = (char *)arrays[5].at;
    int32_t *place_at = arrays[6].at;
    Ints nodes = arrays[7], old_nodes = arrays[8];
    Py_ssize_t recognised = 0;
    for (int32_t place = 0; place < nodes.size; place++) place_at[nodes.at[place]] = place + 1;
    for (Py_ssize_t row = 0; row < old_nodes.size; row++) {
        int32_t place = states[row] && old_nodes.at[row] ? place_at[old_nodes.at[row]] - 1 : -1;
        if (place >= 0 && nodes.at[place] && may_return[row] && old_starts[row] == starts[place] &&
            old_kinds[row] == kinds[place]) {
            nodes.at[place] = 0, recognised++;
            continue;
        }
        if (place >= 0) states[row] = 0;
        old_nodes.at[row] = 0;
    }
    return recognised;
}

static PyObject *call_loop(Loop *loop, Py_ssize_t count, PyObject *args) {
    Py_buffer views[MOST_ARRAYS];
    Ints arrays[MOST_ARRAYS];
    Py_ssize_t held = 0, result = -1;
    if (PyTuple_Size(args) != count + 1)
        return PyErr_Format(PyExc_TypeError, "expected a clock and %zd arrays", count);
    for (; held < count; held++) {
        if (PyObject_GetBuffer(PyTuple_GetItem(args, held + 1), &views[held], PyBUF_WRITABLE) < 0) break;
        arrays[held] = (Ints){views[held].buf, views[held].len / 4, views[held].len};
    }
    if (held == count) result = loop(PyTuple_GetItem(args, 0), arrays);
    while (held--) PyBuffer_Release(&views[held]);
    return result < 0 ? NULL : PyLong_FromSsize_t(result);
}

#define LOOP(name, count)                                                \
    static PyObject *name(PyObject *Py_UNUSED(module), PyObject *args) { \
        return call_loop(name##_loop, count, args);                      \
    }
LOOP(find, 4)
LOOP(subtract, 2)
LOOP(search, 6)
LOOP(unseen, 3)
LOOP(nonzero, 2)
LOOP(reverse, 6)
LOOP(chains, 6)
LOOP(total, 1)
LOOP(partition, 10)
LOOP(take, 3)
LOOP(put, 3)
LOOP(recognise, 9)
