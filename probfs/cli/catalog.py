"""The short name of each class on the command line."""

SELECTORS = {
    "panel": "PanelFilter",
    "three-stage": "ThreeStageFilter",
    "anova": "AnovaFilter",
    "correlation": "CorrelationFilter",
    "signal-to-noise": "SignalToNoiseFilter",
    "overlap": "MixtureOverlapFilter",
    "gain": "InformationGainFilter",
    "blanket": "MarkovBlanketFilter",
    "mrmr": "MRMRFilter",
    "jmi": "JMIFilter",
    "cmim": "CMIMFilter",
    "chain": "FilterChain",
    "lasso": "LassoSelector",
    "svm-weights": "SVMWeightSelector",
    "fvm": "FeatureVectorMachine",
    "hsic-lasso": "HSICLasso",
    "rfe": "RecursiveElimination",
    "sequential": "SequentialSelector",
    "stability": "StabilitySelection",
}
CLASSIFIERS = {
    "logistic": "LogisticClassifier",
    "gaussian": "GaussianClassifier",
    "knn": "NearestNeighborsClassifier",
    "voting": "WeightedVotingClassifier",
    "svm": "SupportVectorClassifier",
}
MODELS = CLASSIFIERS | {"linear": "LinearBasisModel"}
#: The short names that each parameter accepts for an estimator.
ESTIMATOR_PARAMETERS = {"estimator": MODELS, "selector": SELECTORS, "stages": SELECTORS}
#: Likewise for a component. They apply only where the parameter's type is the class of that name, such as Kernel.
COMPONENT_PARAMETERS = {
    "kernel": {"linear": "LinearKernel", "polynomial": "PolynomialKernel", "gaussian": "GaussianKernel"},
    "divergence": {
        "kl": "KLDivergence",
        "jensen-shannon": "JensenShannonDivergence",
        "hellinger": "HellingerDivergence",
        "total-variation": "TotalVariation",
        "renyi": "RenyiDivergence",
    },
    "quantizer": {"mixture": "MixtureQuantizer", "quantile": "QuantileQuantizer", "level": "LevelQuantizer"},
    "basis": {
        "identity": "IdentityBasis",
        "polynomial": "PolynomialBasis",
        "gaussian": "GaussianBasis",
        "sigmoid": "SigmoidBasis",
    },
    "penalty": {"ridge": "RidgePenalty", "lasso": "LassoPenalty", "lq": "LqPenalty"},
}
