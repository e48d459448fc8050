"""joblib keeps one pool of workers for all of its calls, scikit-learn's `n_jobs` among them."""

from typing import Any

from .._heap import static
from .container import Pool, attribute
from .stdlib import Executor

_LOKY = "joblib.externals.loky"
_SHUT_DOWN = (
    f"from {_LOKY} import get_reusable_executor; get_reusable_executor(reuse=True).shutdown()"
)


class ReusableExecutor(Executor):
    """This speaks for joblib's executors. It starts the shared one anew when it is next needed."""

    def pool(self, value: Any) -> Pool:
        members = super().pool(value).members
        if attribute(value, "_pending_work_items"):  # A generator of results would wait for ever.
            return Pool(members)
        if value is static.in_module(f"{_LOKY}.reusable_executor", "_executor"):
            return Pool(members, _SHUT_DOWN, "only the time to start them again")
        return Pool(members, "{0}.shutdown()", "the pool")


CONTAINERS = {"joblib.ProcessPoolExecutor": ReusableExecutor()}
