import pytest

from tests.support.servers import POSTGRES_DSN
from tests.tck.record import known_failures
from tests.tck.scenarios import TCK, TEMPORAL, features, scenarios
from tests.tck.steps import Runner

pytestmark = pytest.mark.skipif(not TCK.is_dir(), reason="the openCypher TCK is not in ../shared/data/tck")

# It needs Stockholm's offset in 1818, on which the time-zone data of operating systems and PostgreSQL differ.
NEEDS_EMBEDDED_SERVER = {"expressions/temporal/Temporal2[6]#5"}


@pytest.mark.parametrize("folder", sorted({feature.rpartition("/")[0] for feature in features()}) or [""])
def test_no_scenario_that_passed_stops_passing(builtin, folder):
    runner = Runner(builtin)
    known = known_failures() | (NEEDS_EMBEDDED_SERVER if POSTGRES_DSN else set())
    failures = [
        f"{scenario.id}: {failure}"
        for feature in features()
        if feature.startswith(f"{folder}/")
        for scenario in scenarios(feature)
        if scenario.id not in known and (failure := runner.failure(scenario))
    ]
    assert not failures, "\n\n".join(failures)


def test_every_scenario_is_read_and_the_record_meets_the_target():
    ids = {scenario.id for feature in features() for scenario in scenarios(feature)}
    core = {id_ for id_ in ids if not id_.startswith(TEMPORAL)}
    assert (len(core), len(ids - core)) == (2893, 1004)
    assert known_failures() <= ids
    assert len(core - known_failures()) >= 0.95 * len(core)
