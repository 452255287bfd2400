"""SDA and the SVM search on simulated features of the paper's size, on one core."""

from timing import print_table, seconds

# isort: split
import numpy as np
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import minmax_scale
from sklearn.svm import SVC

from oncosift.ops.localization.decision import decide
from oncosift.ops.localization.grid import SvmGrid
from oncosift.ops.localization.sda import StepwiseDiscriminant

GAMMAS, COSTS = 2.0 ** np.arange(-5, 3), 2.0 ** np.arange(-5, 11)


def simulated(images: int, width: int = 1096, locations: int = 7) -> tuple[np.ndarray, np.ndarray]:
    """28 proteins with a look of their own, a quarter of them in two locations; correlated features."""
    rng = np.random.default_rng(0)
    protein = np.arange(images) % 28
    labels = decide(np.eye(locations)[np.arange(28) % locations] + 1.3 * (rng.random((28, locations)) < 0.04), 1)[
        protein
    ]
    hidden = labels @ rng.normal(0, 0.4, (locations, 60)) + rng.normal(0, 0.2, (28, 60))[protein]
    hidden += rng.normal(size=hidden.shape)
    return (hidden @ rng.normal(size=(60, width)) + rng.normal(0, 2, (images, width))).astype(np.float32), labels


def main() -> None:
    values, labels = simulated(3240)
    selector = StepwiseDiscriminant().fit(values, labels)
    train, test = np.arange(1620), np.arange(1620, 3240)
    SvmGrid().fit(values[:100], labels[:100])
    own = seconds(
        lambda: SvmGrid(1e-4, GAMMAS, COSTS).fit(values[train], labels[train]).losses(values[test], labels[test])
    )
    selected = minmax_scale(StepwiseDiscriminant().fit(values[train], labels[train]).transform(values), (-1, 1))
    grid = {"estimator__gamma": GAMMAS, "estimator__C": COSTS}
    peer = seconds(
        lambda: GridSearchCV(OneVsRestClassifier(SVC()), grid, cv=[(train, test)], refit=False).fit(selected, labels)
    )
    rows = [
        (
            f"SDA, 3,240 × 1,096 ({len(selector.selected_)} kept)",
            seconds(lambda: selector.fit(values, labels), 5),
            "",
            "",
        ),
        ("the paper's grid on one half split, 7 locations", own, peer, peer / own),
    ]
    print_table("Seconds", ("work", "oncosift", "scikit-learn GridSearchCV", "ratio"), rows)


if __name__ == "__main__":
    main()
