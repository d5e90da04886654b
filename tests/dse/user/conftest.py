import pytest

from dse.user import modules
from hdl.arith.reducers import REDUCERS


@pytest.fixture(autouse=True)
def forget_users_code():
    reducers = dict(REDUCERS)
    yield
    modules.forget()
    REDUCERS.clear()
    REDUCERS.update(reducers)
