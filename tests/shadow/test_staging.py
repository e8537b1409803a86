"""Loose files end up as they would by way of a hidden folder, and are found without a receipt."""

import random

import pytest

from classad import ClassAd
from daemoncore.transfer import placing, staging
from daemoncore.transfer.parcels import checksum
from daemoncore.transfer.plan import Plan
from daemoncore.wire.files_pb2 import Parcel, Piece

NAMES = ["a", "b", "link", "logs", "logs/a", "new/a", "gone/a", "x" * 250]


def contents(folder):
    paths = sorted(folder.rglob("*"))
    return {str(p.relative_to(folder)): p.is_file() and p.read_bytes() for p in paths}


def stage(folder, seed):
    draw = random.Random(seed)
    (folder / "logs").mkdir(parents=True)
    (folder / "b").write_text("old")
    (folder / "link").symlink_to("logs/real")
    before, names = contents(folder), draw.sample(NAMES, 3)
    ad = ClassAd({"Iwd": str(folder), "Out": draw.choice(NAMES), "PreserveRelativePaths": True})
    ad["TransferOutputRemaps"] = f"{draw.choice(names)} = {draw.choice([*NAMES, 'logs/'])}"
    if draw.random() < 0.7:
        ad["TransferOutput"] = ",".join(names)
    pieces = [Piece(kind=Piece.STANDARD_OUTPUT), *(Piece(name=name.encode()) for name in names)]
    draw.shuffle(pieces)
    for number, piece in enumerate(pieces):
        piece.mode, piece.data = 0o644, b"%d" % number
        piece.checksum = checksum(piece.data)
    upload = staging.Staging("run", plan := Plan.of(ad), sync=False)
    upload.unpack(Parcel(pieces=pieces, last=True))
    return upload, plan, before


def outcome(folder, seed):
    upload, _, _ = stage(folder, seed)
    assert placing.deliver("run", upload.receipt, repeated=False, changed=set()) is None
    problem = upload.problem and upload.problem.path.replace(str(folder), "")
    return contents(folder), problem


def test_the_same_outputs_arrive_without_loose_files(tmp_path, monkeypatch):
    loose = [outcome(tmp_path / f"loose{seed}", seed) for seed in range(60)]
    monkeypatch.setattr(staging, "_MOST_LOOSE", 0)
    assert [outcome(tmp_path / f"plain{seed}", seed) for seed in range(60)] == loose


def test_a_discard_needs_no_receipt(tmp_path):
    for seed in range(60):
        _, plan, before = stage(folder := tmp_path / str(seed), seed)
        placing.discard("run", plan, b"")
        assert contents(folder) == before


@pytest.mark.parametrize("name", ["../up", "", ".."])
def test_a_receipt_cannot_send_a_file_elsewhere(tmp_path, name):
    (waiting := tmp_path / "work/.kuntur-run..").mkdir(parents=True)
    (waiting / "up").touch()
    before, receipt = contents(tmp_path), f"{tmp_path}/work/.kuntur-run.{name}".encode()
    assert placing.deliver("run", receipt, repeated=False, changed=set())
    assert contents(tmp_path) == before


def staged_files(folder, names, *pieces):
    ad = ClassAd({"Iwd": str(folder), "TransferOutput": ",".join([*names, "last"])})
    files = [Piece(name=name.encode(), mode=0o644, checksum=checksum(b"")) for name in names]
    upload = staging.Staging("run", Plan.of(ad), sync=False)
    upload.unpack(Parcel(pieces=[*files, *pieces], last=True))
    return upload.receipt


def test_outputs_that_cannot_be_placed_are_all_named_and_hide_no_other(tmp_path):
    receipt = staged_files(tmp_path, "abcd")
    for name in "ac":
        (tmp_path / name).mkdir()
    hold = placing.deliver("run", receipt, repeated=False, changed=set())
    assert list(contents(tmp_path)) == [".kuntur-run.a", ".kuntur-run.c", *"abcd"]
    assert hold.reason == (
        f"Can't put the output '{tmp_path}/a' in place: Is a directory. "
        f"What could not be moved is in '{tmp_path}/.kuntur-run.a', '{tmp_path}/.kuntur-run.c'."
    )


def test_an_output_that_was_deleted_while_it_waited_hides_no_other(tmp_path):
    receipt = staged_files(tmp_path, "ab")
    (tmp_path / ".kuntur-run.a").unlink()
    hold = placing.deliver("run", receipt, repeated=False, changed=set())
    assert "were deleted" in hold.reason
    assert list(contents(tmp_path)) == ["b"]


def test_a_file_that_the_starter_could_not_read_to_its_end_is_not_awaited(tmp_path):
    begun = Piece(name=b"last", mode=0o644, data=b"x", checksum=checksum(b"x"), more=True)
    receipt = staged_files(tmp_path, "a", begun, Piece(kind=Piece.ABANDONED))
    assert placing.deliver("run", receipt, repeated=False, changed=set()) is None
    assert list(contents(tmp_path)) == ["a"]
