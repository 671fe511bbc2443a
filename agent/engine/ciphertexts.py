"""Encrypts and decrypts with the stack's key. An unchanged secret keeps its ciphertext.

Pulumi's ciphertexts are random. But the stack file lies in the project's folder, which a program
may archive or use as a build context. A new ciphertext would then change a resource.
"""

import json
import tempfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from agent.engine.session import Session
from agent.errors import InvalidInput, PulumiFailed
from agent.project.config import ResolvedItem, ciphertexts_in
from agent.project.stack_file import StackFile

_MAX_PARALLEL_ENCRYPTIONS = 4
_SCRATCH_KEY = "flumi:value"


def ciphertexts_for(
    session: Session, file: StackFile, items: Sequence[ResolvedItem]
) -> dict[str, str]:
    """Return a ciphertext for each plaintext of the items. This may give the file its key."""
    texts = list(dict.fromkeys(text for item in items for text in item.plaintexts()))
    # Each of the later steps starts Pulumi, so first try the last call's ciphertexts.
    last_key, known = session.workspace.ciphertexts
    if last_key != file.encryption:
        known = {}
    if not known.keys() >= set(texts):
        with suppress(PulumiFailed):  # The stack has no update yet, or has another key by now.
            known = _of_last_update(session, file, [str(item.steps[0]) for item in items]) | known
    known = {text: known[text] for text in texts if text in known}
    known |= _encrypt_all(session, file, [text for text in texts if text not in known])
    # If the file has no key, as on Pulumi Cloud, a ciphertext is valid for only one stack. Do not
    # keep those.
    session.workspace.ciphertexts = (file.encryption, known if file.has_key else {})
    return known


def plaintexts_of(session: Session, ciphertexts: Collection[str]) -> dict[str, str]:
    """Return the plaintext of each of the selected stack's ciphertexts."""
    if not ciphertexts:
        return {}
    project = session.workspace.project
    file = StackFile(project.stack_file(session.workspace.selected_stack()))
    return _decrypt(session, file, file.config(project.name), ciphertexts)


def _of_last_update(session: Session, file: StackFile, keys: list[str]) -> dict[str, str]:
    """Return the ciphertexts that the last update had under those keys, by their plaintexts."""
    with _scratch_file(session, file) as (scratch, options):
        session.pulumi("config", "refresh", "--force", *options)
        refreshed = StackFile(scratch.path)
    config = refreshed.config(session.workspace.project.name)
    found = dict.fromkeys(text for key in keys for text in ciphertexts_in(config.get(key)))
    plaintexts = _decrypt(session, file, config, found) if found else {}
    return {plaintext: ciphertext for ciphertext, plaintext in plaintexts.items()}


def _decrypt(
    session: Session, file: StackFile, config: Mapping[str, Any], ciphertexts: Collection[str]
) -> dict[str, str]:
    """Have Pulumi read them as configuration. It refuses a file without the required keys."""
    by_name = {f"{_SCRATCH_KEY}{number}": text for number, text in enumerate(ciphertexts)}
    with _scratch_file(session, file) as (scratch, options):
        copies = {name: {"secure": text} for name, text in by_name.items()}
        scratch.settings["config"] = {**config, **copies}
        scratch.save()
        listed = json.loads(session.pulumi("config", "--json", "--show-secrets", *options))
    return {text: listed[name]["value"] for name, text in by_name.items()}


def _encrypt_all(session: Session, file: StackFile, texts: list[str]) -> dict[str, str]:
    if not texts:
        return {}
    first = _encrypt(session, file, texts[0])
    # The first encryption may have created the key, and the others must use the same one.
    file.encryption = first.encryption
    with ThreadPoolExecutor(_MAX_PARALLEL_ENCRYPTIONS) as threads:
        results = [first, *threads.map(partial(_encrypt, session, file), texts[1:])]
    return {
        text: result.settings["config"][_SCRATCH_KEY]["secure"]
        for text, result in zip(texts, results, strict=True)
    }


def _encrypt(session: Session, file: StackFile, text: str) -> StackFile:
    """Return a scratch stack file that holds the text as a secret.

    Pulumi reads the text from standard input, so that no secret is in a process's arguments.
    """
    try:
        line = text.encode() + b"\n"  # Pulumi strips one trailing newline.
    except UnicodeEncodeError:
        raise InvalidInput("a secret value is not valid UTF-8") from None
    with _scratch_file(session, file) as (scratch, options):
        session.pulumi("config", "set", _SCRATCH_KEY, "--secret", *options, stdin=line)
        return StackFile(scratch.path)


@contextmanager
def _scratch_file(session: Session, file: StackFile) -> Iterator[tuple[StackFile, list[str]]]:
    """Yield a stack file that has only the key of `file`, and the options that select it."""
    with tempfile.TemporaryDirectory() as folder:
        scratch = StackFile(Path(folder, "Pulumi.scratch.yaml"))
        scratch.encryption = file.encryption
        scratch.save()
        stack = session.workspace.selected_stack()
        yield scratch, [f"--stack={stack}", f"--config-file={scratch.path}"]
