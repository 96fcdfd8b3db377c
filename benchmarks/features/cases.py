"""Every feature at the sizes that it is timed at, in the groups that become tables."""

from benchmarks.features.inputs import (
    N_PARTS,
    N_SWEPT_SEEDS,
    N_TINY_SEEDS,
    SWEPT_TASK,
    TINY,
    TINY_TASK,
)
from benchmarks.features.measuring import Case

SMALL, USUAL, LARGE, HUGE = 32, 256, 2048, 20_480
_LOADED = "landscape = tunescape.load('{store}')"
_MODEL = "model = surrogates.load('{surrogate}')"
_TINY_KEYS = " ".join([f"task={TINY_TASK}", *(f"task.{k}={v}" for k, v in TINY.items())])
_TINY_TASK = f"tunescape.load_task('{TINY_TASK}', {', '.join(f'{k}={v}' for k, v in TINY.items())})"
_SHORT = "n_seeds=2 task.n_checkpoints=2 task.n_eval_episodes=8"


def twins(name, size, verb, function, keys, command_only=False, **more):
    """A command, and the Python call that takes the same keys."""
    words = [f"'{key}={value}'" for key, value in keys.items()]
    arguments = [f"{key}={value!r}" for key, value in keys.items()]
    call = "" if command_only else f"{function}({', '.join(arguments)})"
    return Case(name, size, " ".join([verb, *words]), call, **more)


def workflow(verb, what, size, saved=False, **keys):
    """By default as a user first tries it: with a surrogate to fit, and with refits."""
    more = {key: keys.pop(key) for key in ("peer", "command_only", "target") if key in keys}
    keys = {"landscape": "{store}"} | ({"surrogate": "{surrogate}"} if saved else {}) | keys
    function = "report.write" if verb == "report" else f"workflows.{verb}"
    name = f"`{verb}`{what}{', saved surrogate' * saved}"
    return twins(name, size, verb, function, keys, **more)


def starting():
    both = "import tunescape.analysis as a, tunescape.surrogates as s"
    yield Case("`--help`", command="--help", target=0.3, repeats=5)
    every_name = "[getattr(m, name) for m in (a, s) for name in m.__all__]"
    for name, program, target in [
        ("import `analysis` and `surrogates`", both, None),  # which is lazy, and so says little
        ("import, and the first use of `lpi` and `fit`", f"{both}; a.lpi, s.fit", 1.5),
        ("import, and the first use of every name", f"{both}; {every_name}", None),
        ("import pandas and ConfigSpace alone", "import pandas, ConfigSpace", None),
    ]:
        yield Case(name, command=f"-c '{program}'", target=target, repeats=5)


def tiny_runs(name, size, n_seeds, out, **more):
    command = f"generate {_TINY_KEYS} n_configs={{size}} n_seeds={n_seeds} out={out}"
    call = f"generate.generate({_TINY_TASK}, '{out}', n_configs={{size}}, n_seeds={n_seeds})"
    return Case(f"`generate`, {name}", size, command, call, **more)


def generating():
    yield tiny_runs("one tiny run, compiling", 1, 1, "out", cold=True)
    yield tiny_runs("a fourth tiny run", 1, N_TINY_SEEDS + 1, "{trained}")
    yield tiny_runs(f"{N_TINY_SEEDS} tiny runs each", LARGE, N_TINY_SEEDS, "out")
    for size, task, keys in [
        (4, "cc_mountain_car_dqn", "task.total_steps=12000"),
        (2, "cc_continuous_mountain_car_sac", "task.total_steps=4000"),
        (2, "gymnax_ppo", "task.total_steps=8192 task.environment=Breakout-MinAtar"),
        (1, "box2d_continuous_lunar_lander_ppo", "task.total_steps=32768"),
    ]:
        command = f"generate task={task} n_configs={{size}} {keys} {_SHORT} out=out"
        yield Case(f"`generate`, short `{task}`, compiling", size, command, cold=True)
    sweep = {"task": SWEPT_TASK, "n_seeds": N_SWEPT_SEEDS}
    for name, size, keys in [
        ("nothing to do", LARGE, {"out": "{swept}"}),
        ("nothing to do", HUGE, {"out": "{swept}"}),
        ("dry run", HUGE, {"out": "out", "dry_run": True}),
        ("SLURM dry run", LARGE, {"out": "out", "dry_run": True, "launcher": "slurm"}),
        ("SLURM dry run", HUGE, {"out": "out", "dry_run": True, "launcher": "slurm"}),
    ]:
        keys |= sweep | {"n_configs": size}
        yield twins(f"`generate`, {name}", size, "generate", "generate.generate", keys)
    more = f"a seed on top of {N_PARTS:,} parts"
    yield tiny_runs(more, 340, N_SWEPT_SEEDS + 1, "{parts}")


def storing():
    for name, size, folder in [
        ("", SMALL, "{swept}"),
        ("", LARGE, "{swept}"),
        ("", HUGE, "{swept}"),
        (f", {N_PARTS:,} parts", 340, "{parts}"),
    ]:
        texts = f"status landscape={folder}", f"tunescape.load('{folder}')"
        peer = "pyarrow", f"peers.read_parts('{folder}')"
        yield Case(f"`status` and `load`{name}", size, *texts, peer)
    yield Case("`status`, half in SLURM's queue", LARGE, "status landscape={queued}", on_slurm=True)

    for name, size, keys in [
        *(("ARLBench's layout", size, {"path": "{csv}"}) for size in (USUAL, LARGE, HUGE)),
        *(("own table", size, {"path": "{table}", "score": "loss"}) for size in (USUAL, HUGE)),
    ]:
        peer = "pandas", f"import pandas; pandas.read_csv('{keys['path']}', engine='pyarrow')"
        yield importing(name, size, keys, peer=peer)
    for name, path in DATASETS.items():
        yield importing(name, 0, {"path": f"{{data}}/{path}"})
    for size in (USUAL, HUGE):
        command = "export landscape={store} out=out.csv"
        call = f"{_LOADED}; tunescape.export(landscape, 'out.csv')"
        table = "import pyarrow.csv; table = pyarrow.csv.read_csv('{csv}')"
        peer = "pyarrow", f"{table}; pyarrow.csv.write_csv(table, 'out.csv')"
        yield Case("`export`", size, command, call, peer)


DATASETS = {
    "HPO-RL-Bench": "hpo_rl_bench/PPO_Enduro-v0.tar.gz",
    "LCBench": "lcbench/LCBenchLite/blood-transfusion-service-center",
    "HPOlib": "hpolib/hpnnet_nocv_convex_all_fastrf_results.csv.gz",
    "SMAC3": "smac3/mlp-nondeterministic/run_1",
}


def importing(name, size, keys, **more):
    keys = keys | {"out": "out"}
    return twins(f"`import`, {name}", size, "import", "tunescape.import_file", keys, **more)


def modelling():
    for size in (SMALL, USUAL, LARGE, HUGE):
        call = f"{_LOADED}; surrogates.fit(landscape)" * (size < HUGE)
        yield Case("`fit`", size, "fit landscape={store} out=out", call, makes="surrogate")
    for model in ("rf", "gp", "svm", "xgb"):
        command = f"fit landscape={{store}} model={model} n_trials=5 n_repeats=1"
        yield Case(f"`fit model={model}`, 5 trials", USUAL, command)
    drawn = (
        "from tunescape.landscapes.sampling import sample; rows = sample(model.space, 100_000, 0)"
    )
    for name, statements in {
        "`predict` 100,000 rows": f"{_MODEL}; {drawn}; model.predict(rows)",
        "`sample` 100,000 runs": f"{_MODEL}; {drawn}; model.sample(rows)",
        "`score` 1,000 times": (
            f"{_MODEL}; each = model.space.sample_configuration(1000); list(map(model.score, each))"
        ),
        "`save` and `load`": f"{_MODEL}; model.save('out'), surrogates.load('out')",
    }.items():
        yield from (Case(name, size, python=statements) for size in (USUAL, HUGE))


def explaining():
    for method in ("lpi", "ablation", "hypershap", "fanova", "pdp"):
        what = f" by {method}"
        yield workflow("explain", what, USUAL, method=method, command_only=True)
        yield workflow("explain", what, HUGE, saved=True, method=method, n_refits=0)
    paths = f"{_LOADED}; {_MODEL}; ends = landscape.best(101).to_dict('records')"
    paths += "; analysis.ablation_steps(model.predict, model.space, ends[1:], ends[0])"
    yield Case("`ablation_steps` from 100 sources", LARGE, python=paths)
    game = "from benchmarks.features.game import Game; "
    game += "game = Game(tunescape.load('{lander}'), 4); game."
    peer = "hypershap", f"{game}theirs()"
    yield Case("`hypershap` on a forest, 4 sources", USUAL, python=f"{game}ours()", peer=peer)
    for method, keys in [("lpi", {"n_points": 10}), ("ablation", {})]:
        keys |= {"landscape": "{trained}", "method": method, "ground_truth": True, "n_refits": 0}
        yield workflow("explain", f" by {method}, tiny real runs", SMALL, **keys)
    yield workflow("reduce", "", USUAL, out="space.yaml", command_only=True)
    yield workflow("reduce", "", HUGE, saved=True, out="space.yaml", n_refits=0)


def searching():
    for optimizer, peer, loop in [
        ("smac", "SMAC", "smac_search(landscape, model, 16, 8)"),
        ("gp", "SMAC", "smac_search(landscape, model, 16, 8, 'BlackBoxFacade')"),
        ("tpe", "Optuna", "optuna_search(landscape, model, 16, 8)"),
    ]:
        keys = {"optimizer": optimizer, "saved": True, "batch_size": 8}
        beside = peer, f"{_LOADED}; {_MODEL}; peers.{loop}"
        size, what = SMALL if optimizer == "gp" else USUAL, f" by {optimizer}"
        yield workflow("optimize", f"{what}, 2 rounds", size, **keys, n_trials=16, peer=beside)
        yield workflow("optimize", f"{what}, 1 round", HUGE, **keys, n_trials=8, command_only=True)
    keys = {"optimizer": "random", "n_trials": 256}
    yield workflow("optimize", " by random, 8 rounds", HUGE, saved=True, **keys)
    keys = {"landscape": "{trained}", "optimizer": "tpe", "n_trials": 32}
    yield workflow("optimize", " by tpe, 4 rounds of tiny real runs", SMALL, **keys)


def describing():
    yield from (workflow("describe", "", size) for size in (SMALL, LARGE, HUGE))
    ours, theirs = (f"{_LOADED}; {module}.mds(landscape)" for module in ("analysis", "peers"))
    yield Case("`mds`", LARGE, python=ours, peer=("scikit-learn", theirs))
    yield workflow("report", "", SMALL, out="out.html")
    yield workflow("report", "", USUAL, out="out.html", target=30)
    yield workflow("report", "", LARGE, out="out.html", command_only=True)
    yield workflow("report", "", HUGE, saved=True, out="out.html", command_only=True)
    for study in ("spreads", "quality"):
        keys = {"study": study, "data": "{store}", "quick": True}
        yield twins(f"`study={study} quick=true`", USUAL, "study", "workflows.study", keys)


GROUPS = {
    "Starting": starting,
    "Generating": generating,
    "Storing": storing,
    "Surrogates": modelling,
    "Explaining": explaining,
    "Searching": searching,
    "Describing": describing,
}
