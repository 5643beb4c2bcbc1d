"""Classifiers: rows of features in, a score for each class out."""

from barkwave.core.registry import Registry

CLASSIFIERS = Registry(
    __name__,
    {
        "forest": "forest:Forest",
        "svm": "svm:SVM",
        "knn": "knn:KNN",
        "lda": "lda:LinearDiscriminant",
        "subspace": "subspace:SubspaceDiscriminant",
        "tree": "tree:DecisionTree",
        "naive-bayes": "naive_bayes:NaiveBayes",
        "logistic": "logistic:Logistic",
        "pretrained": "pretrained:Pretrained",
        "adapted": "adapted:Adapted",
        "masked-knn": "masked_knn:MaskedKNN",
        "packet-cnn": "packet_cnn:PacketCNN",
        "mel-cnn": "mel_cnn:MelCNN",
        "transfer": "transfer:Transfer",
        "robust-cnn": "robust_cnn:RobustCNN",
    },
)
__getattr__ = CLASSIFIERS.attribute
