from crowdjury.labelstudio.overlaps import note_overlaps, restored_overlaps
from crowdjury.model.tasks import Annotation, Task

SETTINGS = {"maximum_annotations": 2, "overlap_cohort_percentage": 50, "skip_queue": "REQUEUE_FOR_OTHERS"}


def task(number, workers="", skipped=False, **fields):
    return Task(number, {}, tuple(Annotation(0, worker, "2026", (), skipped) for worker in workers), **fields)


def test_a_task_gets_its_own_overlap_back_and_is_finished_if_it_now_has_enough_people():
    noted = note_overlaps([task(1, overlap=2), task(2, overlap=2), task(3), task(5, overlap=4)], SETTINGS)
    now = [task(2, "ab"), task(3), task(5, "aabc")]
    assert restored_overlaps(now, noted, SETTINGS, "2025") == {2: (2, True), 3: (1, False), 5: (4, False)}


def test_a_task_that_was_finished_early_stays_finished():
    tasks = [task(1, "a", overlap=2, is_labeled=True), task(2, "a", overlap=2)]
    assert restored_overlaps(tasks, note_overlaps(tasks, SETTINGS), SETTINGS, "2025") == {1: (2, True), 2: (2, False)}


def test_tasks_added_since_get_the_cohorts_share():
    noted = note_overlaps([task(1)], SETTINGS)
    now = [task(1, "abc"), task(2), task(3, "a")]
    assert restored_overlaps(now, noted, SETTINGS, "2025") == {1: (1, True), 2: (1, False), 3: (2, False)}


def test_overlaps_noted_under_other_settings_are_not_put_back():
    noted, changed = note_overlaps([task(1)], SETTINGS), SETTINGS | {"overlap_cohort_percentage": 100}
    assert restored_overlaps([task(1)], noted, changed, "2025") == {1: (2, False)}


def test_a_skip_finishes_a_task_only_where_the_project_ignores_skips():
    tasks = [task(1, "ab", skipped=True)]
    assert restored_overlaps(tasks, None, SETTINGS, "2025") == {1: (2, False)}
    assert restored_overlaps(tasks, None, SETTINGS | {"skip_queue": "IGNORE_SKIPPED"}, "2025") == {1: (2, True)}


def test_the_note_on_a_large_even_project_is_one_run():
    assert note_overlaps([task(number) for number in range(1, 10_000)], SETTINGS).runs == [(1, 1, False)]
