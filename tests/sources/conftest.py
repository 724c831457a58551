import os

import pytest
from support import Cvc


@pytest.fixture
def cli(tmp_path):
    return Cvc(os.environ["CVC"], tmp_path)
