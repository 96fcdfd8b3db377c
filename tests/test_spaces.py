import hydra
import numpy as np
import pandas as pd
import pytest
from ConfigSpace import Configuration
from hypothesis import example, given
from hypothesis import strategies as st
from scipy import stats

import tunescape
from tunescape import configs
from tunescape.landscapes.configurations import typed
from tunescape.landscapes.sampling import sample
from tunescape.landscapes.spaces import covering, load_space

PPO, DQN = tunescape.load_task("cc_acrobot_ppo"), tunescape.load_task("cc_acrobot_dqn")
DQN_SPACE = load_space(None, DQN)


def assert_valid(table, space):
    for row in table.to_dict("records"):
        Configuration(space, {name: value for name, value in row.items() if pd.notna(value)})


def test_every_task_names_a_space_of_its_algorithm():
    tasks = [tunescape.load_task(name, environment="any") for name in configs.options("task")]
    assert len(tasks) >= 42
    for task in tasks:
        assert task.name.endswith(task.protocol["algorithm"])
        assert task.space in configs.options("space")
        assert task.space.startswith(task.protocol["algorithm"])


@pytest.mark.parametrize("name", configs.options("space"))
def test_samples_are_valid_for_configspace_conditions_included(name):
    task = tunescape.load_task(
        f"box2d_{'continuous_' * name.startswith('sac')}lunar_lander_{name[:3]}"
    )
    space = load_space(name, task)
    assert len(space.conditions) == (0 if name.startswith("ppo") else 4)
    assert_valid(typed(sample(space, 30, seed=0), task), space)


@given(st.integers(1, 300), st.integers(0, 2000), st.integers(0, 2**31 - 1))
def test_a_larger_sample_begins_with_the_smaller(n_configs, more, seed):
    larger = sample(DQN_SPACE, n_configs + more, seed)
    pd.testing.assert_frame_equal(larger[:n_configs], sample(DQN_SPACE, n_configs, seed))
    assert not larger.equals(sample(DQN_SPACE, n_configs + more, seed + 1))


def test_samples_are_uniform_and_independent():
    table = sample(DQN_SPACE, 20_000, seed=0)
    assert stats.kstest(np.log10(table["learning_rate"]), "uniform", (-6, 5)).pvalue > 1e-3
    assert stats.kstest(table["initial_epsilon"], "uniform", (0.5, 0.5)).pvalue > 1e-3
    for name, n_values in [("target_update_interval", 100), ("buffer_batch_size", 3)]:
        counts = table[name].value_counts()
        assert len(counts) == n_values
        assert stats.chisquare(counts).pvalue > 1e-3
    assert np.abs(table.corr("spearman") - np.eye(table.shape[1])).max(axis=None) < 0.03


@given(st.lists(st.floats(0, 1e6), min_size=1, max_size=3), st.integers(1, 5000))
@example([922337.421875], 1)
@example([1.23456789e-9], 1)
def test_a_covering_space_holds_every_given_configuration(rates, size):
    table = pd.DataFrame({"learning_rate": rates, "buffer_batch_size": size, "gamma": 0.9})
    assert_valid(table, covering(DQN_SPACE, table, DQN))


def test_defaults_are_the_baseline_clipped_into_range():
    defaults = DQN_SPACE.get_default_configuration()
    assert (defaults["buffer_size"], defaults["buffer_batch_size"]) == (120_000, 64)
    assert defaults["learning_rate"] == pytest.approx(3e-4)


@pytest.mark.parametrize("write", ["to_json", "to_yaml"])
def test_files_written_by_configspace_are_spaces(write, tmp_path):
    getattr(DQN_SPACE, write)(tmp_path / "space")
    assert load_space(tmp_path / "space", DQN) == DQN_SPACE == load_space(DQN_SPACE, DQN)


def test_a_typed_space_file(tmp_path):
    (tmp_path / "space.yaml").write_text(
        "hyperparameters:\n"
        "  hp_config.learning_rate: {type: uniform_float, lower: 1e-5, upper: 1e-2, log: true}\n"
        "  n_steps: {type: categorical, choices: [32, 64], weights: [1, 0]}\n"
        "  gamma: {type: constant, value: 0.9}\n"
    )
    table = sample(load_space(tmp_path / "space.yaml", PPO), 200, seed=0)
    assert 1e-5 <= table["learning_rate"].min() < 2e-5
    assert table[["gamma", "n_steps"]].drop_duplicates().to_numpy().tolist() == [[0.9, 32]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("lerning_rate: {type: constant, value: 1}", "did you mean learning_rate"),
        (
            "gamma: {type: uniform_float, lower: 0, upper: 2}",
            "gamma: upper must be a number from 0 to 1",
        ),
        ("gamma: {type: uniform_float, lower: 0, upper: 1, log: true}", "above 0 on a log scale"),
        ("gamma: {type: uniform_float, lower: 0.1, upper: 1, logg: true}", "unknown field 'logg'"),
        ("buffer_size: {type: uniform_float, lower: 1, upper: 9}", "type must be uniform_int"),
        ("gamma: {type: normal_float, mu: 0, sigma: 1}", "unknown type"),
        ("buffer_alpha: {type: constant, value: 1}", "no effect"),
        ("gamma: [0.9, 1]", "each with a `type`"),
        ("gamma: {type: constant, value: '${oc.env:HOME}'}", r"not '\$\{oc.env:HOME\}'"),
        ("gamma: !!python/object/apply:os.getpid []", "not UTF-8 YAML"),
        ("gamma: {type: constant, value: 1}\nforbiddens: [{type: EQUALS}]", "own conditions"),
        ("gamma: {type: constant, value: 1}\nforbidden: []", "did you mean forbiddens"),
        ("gamma: {type: constant, value: 1}\nconditions: 3", "must be lists"),
    ],
)
def test_a_bad_space_file_says_what_is_wrong(text, message, tmp_path):
    (tmp_path / "space.yaml").write_text(f"hyperparameters:\n  {text}\n")
    with pytest.raises(tunescape.InputError, match=message):
        load_space(tmp_path / "space.yaml", DQN)


def test_tasks_load_inside_a_users_hydra_app(tmp_path):
    (tmp_path / "mine.yaml").write_text("answer: 42")
    with hydra.initialize_config_dir(str(tmp_path), job_name="mine", version_base="1.3"):
        assert tunescape.load_task("cc_cartpole_ppo").protocol["update_epochs"] == 20
        mine = hydra.compose("mine", return_hydra_config=True)
    assert (mine.answer, mine.hydra.job.name) == (42, "mine")
