"""HyperSHAP's ablation game, as tunescape and as the hypershap package play it."""

from ConfigSpace import ConfigurationSpace
from sklearn.ensemble import RandomForestRegressor

from benchmarks.features.peers import configurations
from tunescape import analysis
from tunescape.landscapes.encoding import vectors
from tunescape.landscapes.sampling import sample


class Game:
    """Both get one forest and the same sources, in a space of unconditional hyperparameters."""

    def __init__(self, landscape, n_sources, names=None):
        self.space = space = ConfigurationSpace()
        names = names or landscape.space.unconditional_hyperparameters
        space.add([landscape.space[name] for name in names])
        self.forest = RandomForestRegressor(64, random_state=0)
        self.forest.fit(vectors(space, landscape.configs).T, landscape.scores())
        self.target, self.sources = landscape.best(1), sample(space, n_sources, seed=0)

    def ours(self):
        def objective(configs):
            return self.forest.predict(vectors(self.space, configs).T)

        return analysis.hypershap(objective, self.space, self.target, sources=self.sources)

    def theirs(self, index="Moebius", order=None):
        from hypershap import ExplanationTask, HyperSHAP

        (end,), starts = (configurations(self.space, each) for each in (self.target, self.sources))
        explainer = HyperSHAP(ExplanationTask.from_base_model(self.space, self.forest))
        return explainer.ablation_multibaseline(
            end, starts, index=index, order=order or len(self.space)
        )

    def largest_difference(self):
        """Over all Moebius and Shapley values."""
        ours, moebius, shapley = self.ours(), self.theirs(), self.theirs("SV", order=1)
        place = self.space.index_of
        differences = [
            value - moebius[tuple(place[name] for name in coalition)]
            for coalition, value in ours.moebius["moebius"].items()
        ]
        differences += [v - shapley[place[name],] for name, v in ours.shapley["shapley"].items()]
        return max(map(abs, differences))
