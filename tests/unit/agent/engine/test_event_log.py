from agent.engine.event_log import read_batch


def test_a_reader_holds_a_bounded_part_of_the_events(tmp_path):
    line = b'{"stdoutEvent": {"message": "%s"}}\n' % (b"x" * 1000)
    (tmp_path / "events").write_bytes(line * 5000 + line[:10])
    sizes, offset = [], 0
    while (read := read_batch(tmp_path / "events", offset))[0]:
        sizes.append(len(read[0]))
        offset = read[1]
    assert (sum(sizes), max(sizes) < 300) == (5000, True)
