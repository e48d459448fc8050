"""What `why` tells the user to do."""


def test_another_variable_is_named_only_if_most_of_the_bytes_need_it(shell):
    shell.run("data = watch('data', np.ones(100)); log = [data, watch('own', np.ones(1000))]")
    assert shell.run("%live_arrays why log").splitlines()[-2:] == [
        "800 B of it is also held by data, so free leaves that.",
        "To free 7.8 KiB by deleting log: %live_arrays free log",
    ]
    advice = shell.json("why log")
    assert (advice["frees"], advice["also_drops"]) == (8000, [])
    shell.run(advice["command"])
    assert shell.alive() == {"data"}


def test_the_last_resort_says_what_it_deletes(shell):
    shell.run("params = np.ones(100); outputs = np.ones(200)")
    last = shell.run("%live_arrays why params").splitlines()[-1]
    assert last == "To free it by deleting params: %live_arrays free params"
    assert shell.json("why globals()['outputs']")["deletes"] == ["outputs"]


def test_the_owner_of_borrowed_memory_is_not_deleted_for_it(shell):
    shell.run("params = {'w': jnp.ones(2**18)}; host = jax.device_get(params)")
    advice = shell.json("why host")
    assert (advice["command"], advice["remedies"]) == (None, [])
    assert advice["notes"] == ["1.0 MiB of it is no copy, but the very memory of params."]


def test_it_says_what_else_goes(shell):
    shell.cells("x = y = watch('x', np.ones(100))", "x, watch('beside', np.ones(1000))")
    assert shell.run("%live_arrays why x").splitlines()[-2:] == [
        "The command below also drops Out[3], and takes 7.8 KiB of other arrays with it.",
        "To free it by deleting x, y: %live_arrays free x y",
    ]
    advice = shell.json("why x")
    assert (advice["frees"], advice["also_drops"]) == (8800, ["y", "Out[3]"])
    assert shell.json(advice["command"].removeprefix("%live_arrays "))["nbytes"] == 8800
    assert not shell.alive()


def test_no_variable_is_named_that_would_free_little(shell):
    shell.run("a, b, c = np.ones(9), np.ones(9), np.ones(9); parts = [a, b, c]; alias = parts")
    advice = shell.json("why parts")
    assert advice["command"] is None
    assert advice["notes"] == ["216 B of it is also held by a, b, c, alias, so free leaves that."]


def test_one_entry_leads_with_removing_that_entry(shell):
    shell.run("run = {'logits': watch('l', np.ones(9)), 'w': np.ones(999)}; best = dict(run)")
    assert shell.run("%live_arrays why run['logits']").splitlines()[-5:] == [
        "To free 72 B, and lose run['logits'], best['logits']:",
        "    del run['logits'], best['logits']",
        "",
        "The command below also takes 7.8 KiB of other arrays with it.",
        "To free it by deleting run, best: %live_arrays free run best",
    ]


def test_an_entry_of_several_arrays_is_named_as_it_was_typed(shell):
    shell.run("saved = {n: [np.ones(9), np.ones(9)] for n in (1, 2)}")
    assert "    del saved[1]\n" in shell.run("%live_arrays why saved[1]")
    assert "free takes no variable apart" in shell.run("%live_arrays free saved[1]")


def test_no_command_is_given_for_a_few_bytes(shell):
    shell.run("a, b, c = (np.ones(9999) for _i in 'abc'); log = [a, b, c, np.ones(1)]")
    advice = shell.json("why log")
    assert (advice["command"], advice["notes"][-1]) == (None, "Freeing it gives back only 8 B.")


def test_force_is_not_offered_where_it_would_be_refused(shell):
    shell.run("somelib.w = jnp.ones(999)")
    assert "--force" in shell.run("%live_arrays why somelib.w")
    shell.run("view = np.asarray(somelib.w)")
    assert "--force" not in shell.run("%live_arrays why somelib.w")
