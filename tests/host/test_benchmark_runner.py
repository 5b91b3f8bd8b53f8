from concurrent.futures import ThreadPoolExecutor

from benchmarks.__main__ import HEADER, MARKER, replace_section


def test_topics_replace_only_their_own_sections_even_at_once(tmp_path):
    page, topics = tmp_path / "results.md", ["accuracy", "rejection", "boards", "calls", "speed"]
    with ThreadPoolExecutor(len(topics)) as pool:
        list(pool.map(lambda topic: replace_section(page, topic, f"## Old {topic}"), topics[::-1]))
    before = page.read_text(encoding="utf-8")
    replace_section(page, "boards", "## New")
    assert page.read_text(encoding="utf-8") == before.replace("Old boards", "New")
    assert before.startswith(HEADER) and MARKER.findall(before) == topics
