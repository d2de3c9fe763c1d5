import numpy
import pytest

from warpsweep import _arrays


@pytest.mark.parametrize("size", [0, 7, 16, 41])
def test_an_array_is_written_and_compared_whole_in_chunks(size, tmp_path, monkeypatch):
    monkeypatch.setattr(_arrays, "_CHUNK_BYTES", 16)
    values = numpy.arange(size, dtype="u1")
    array = _arrays.array_of("x", values)
    array.write(tmp_path / "x.bin")
    assert (tmp_path / "x.bin").read_bytes() == values.tobytes()
    other = values.copy()
    assert array.equals(_arrays.array_of("y", other))
    other[-1:] += 1
    assert array.equals(_arrays.array_of("y", other)) == (size == 0)
