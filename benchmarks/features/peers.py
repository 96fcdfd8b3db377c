"""What a user would write without tunescape. Each imports its own libraries, as a script would."""

from pathlib import Path


def read_parts(folder):
    """The tables alone, with no checksums, no choice among repeats and no arrays."""
    import pyarrow.dataset

    return pyarrow.dataset.dataset(Path(folder, "pool")).to_table()


def smac_search(landscape, model, n_trials, batch_size, facade="HyperparameterOptimizationFacade"):
    """Told the same start, and retrained as seldom."""
    import smac
    from smac.runhistory import TrialInfo, TrialValue

    kind, space = getattr(smac, facade), landscape.space
    scenario = smac.Scenario(space, deterministic=True, n_trials=len(landscape.configs) + n_trials)
    search = kind(
        scenario,
        initial_design=kind.get_initial_design(scenario, n_configs=0),
        config_selector=kind.get_config_selector(scenario, retrain_after=batch_size),
        logging_level=False,
    )
    trials = [TrialInfo(config, seed=0) for config in configurations(space, landscape.configs)]
    for n_done in range(0, n_trials + 1, batch_size):
        trials = [search.ask() for _ in range(batch_size)] if n_done else trials
        for trial, score in zip(trials, model.predict([t.config for t in trials]), strict=True):
            search.tell(trial, TrialValue(1 - score), save=False)


def optuna_search(landscape, model, n_trials, batch_size):
    """One study in memory, told the same start."""
    import optuna

    from tunescape.landscapes.suggesting import suggest

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler = optuna.samplers.TPESampler(n_startup_trials=0, seed=0, constant_liar=True)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    known = landscape.configs
    for config, score in zip(known.to_dict("records"), model.predict(known), strict=True):
        told = optuna.trial.FixedTrial(config)
        suggest(told, landscape.space)
        past = {"params": told.params, "distributions": told.distributions}
        study.add_trial(optuna.trial.create_trial(**past, value=score))
    for _ in range(n_trials // batch_size):
        trials = [study.ask() for _ in range(batch_size)]
        scores = model.predict([suggest(trial, landscape.space) for trial in trials])
        for trial, score in zip(trials, scores, strict=True):
            study.tell(trial, score)


def mds(landscape):
    """One start from the classical solution, and at most as many steps as ours."""
    from sklearn.manifold import MDS

    from tunescape.landscapes.encoding import features

    scaling = MDS(n_init=1, init="classical_mds", max_iter=100)
    return scaling.fit_transform(features(landscape.space, landscape.configs))


def configurations(space, table):
    from ConfigSpace import Configuration

    from tunescape.landscapes.encoding import vectors

    return [Configuration(space, vector=vector) for vector in vectors(space, table).T]
