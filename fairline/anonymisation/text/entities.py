"""Deciding on names and places from the model's beliefs and the name lists together."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from fairline.anonymisation.text.found import Found
from fairline.anonymisation.text.lexicon import DATA_WORDS, all_names, folded, given_names, ordinary_words
from fairline.anonymisation.text.names import TITLES, WORD, names_a_thing
from fairline.anonymisation.text.tagger import Tagger, Word

# How sure the model must be of a name: less for one that the lists know, more for a word that stands alone.
_LISTED, _UNLISTED, _ALONE, _SURE = 0.03, 0.4, 0.7, 0.95
_PLACE = 0.4
_SENTENCE_END = re.compile(r"\n|(?<=[^\W_]{4}[.!?])(?<!Prof\.) +(?=[A-Z])")
_BESIDE_A_NAME = re.compile(f"{TITLES}|id", re.IGNORECASE)
# Before a full name, the model may take these for a part of it. None is a listed given name, as Bill and Page are.
_ADDRESSING = re.compile("ring|call|phone|text|email|contact|ask|tell|thank|meet|dear|hello", re.IGNORECASE)
_ADJOINING = re.compile(r"[ '’-]?| [^\W\d_a-z]\.? |(?<=\b\w)\. ?")


def find_entities(texts: Sequence[str], tagger: Tagger) -> list[list[Found]]:
    sentences = [list(_sentences(text)) for text in texts]
    different = list(dict.fromkeys(sentence for own in sentences for _, sentence in own))
    read = dict(zip(different, tagger.read([_recased(sentence, tagger) for sentence in different]), strict=True))
    found = []
    for text, own in zip(texts, sentences, strict=True):
        words = [
            replace(word, start=word.start + offset, end=word.end + offset)
            for offset, sentence in own
            for word in read[sentence]
            if sentence[word.start : word.start + 1].isalpha()
        ]
        places = (Found(word.start, word.end, "place") for word in words if word.place > _PLACE)
        found.append([*_names(text, words, tagger), *places])
    return found


def _sentences(text: str) -> Iterator[tuple[int, str]]:
    """Each sentence with its position: the model misses far more names in longer passages."""
    start = 0
    for end in _SENTENCE_END.finditer(text + "\n"):
        if re.search(r"[^\W\d_]{2}", sentence := text[start : end.start()]):
            yield start, sentence
        start = end.end()


def _recased(sentence: str, tagger: Tagger) -> str:
    """The model leans on capitals, so possible names are shown to it as names are usually written."""
    shown = list(sentence)
    reach = -1  # up to here, a word follows a given name and its initial
    for match in WORD.finditer(sentence):
        word, key = match[0], folded(match[0])
        if len(word) < 3 or not (word.islower() or word.isupper()) or _is_common(word, tagger):
            continue
        if (key in all_names() or match.start() <= reach) and len(word.title()) == len(word):
            shown[match.start() : match.end()] = word.title()
            reach = match.end() + 3 if key in given_names() else -1
    return "".join(shown)


def _is_common(word: str, tagger: Tagger) -> bool:
    return word.lower() in ordinary_words() or tagger.is_common(word)


def _names(text: str, words: list[Word], tagger: Tagger) -> Iterator[Found]:
    words = [word for word in words if not _BESIDE_A_NAME.fullmatch(text, word.start, word.end)]
    believed = _runs(text, [word for word in words if _is_believed(text, word, tagger)])
    sure = {word for run in believed if _is_convincing(text, run, tagger) for word in run}
    # Someone named in full once is often mentioned again by one part of the name.
    parts = {text[word.start : word.end] for run in believed if len(run) > 1 for word in run if word.name > _ALONE}
    parts = {part for part in parts if len(part) > 2 and part.istitle()}
    sure.update(word for word in words if text[word.start : word.end] in parts and word.place < _PLACE)
    # An unusual word with a capital, right beside a name, is the rest of that name.
    for run in _runs(text, [word for word in words if word in sure or _may_belong(text, word, tagger)]):
        if sure.intersection(run) and not names_a_thing(text, run[0].start, run[-1].end):
            addressed = len(run) > 2 and _ADDRESSING.fullmatch(text, run[0].start, run[0].end)
            yield Found(run[1 if addressed else 0].start, run[-1].end, "name")


def _is_believed(text: str, word: Word, tagger: Tagger) -> bool:
    written = text[word.start : word.end]
    if word.name > _UNLISTED:
        return word.name > word.place
    return (
        word.name > _LISTED
        and word.place < _PLACE
        and folded(written) in all_names()
        and not _is_common(written, tagger)
    )


def _is_convincing(text: str, run: list[Word], tagger: Tagger) -> bool:
    written = [text[word.start : word.end] for word in run]
    belief = max(word.name for word in run)
    if all(len(word) < 2 or word.lower() in DATA_WORDS for word in written):
        return False
    if len(text) < 40 and written == [text.strip()]:  # one word and nothing else is as likely a label
        return False
    if any(folded(word) in all_names() for word in written):
        return belief > _UNLISTED or not all(_is_common(word, tagger) for word in written)
    if all(_is_common(word, tagger) for word in written):
        return belief > _SURE
    return len(run) > 1 or belief > (_SURE if written[0].islower() else _ALONE)


def _may_belong(text: str, word: Word, tagger: Tagger) -> bool:
    written = text[word.start : word.end]
    return written.istitle() and len(written) > 2 and not _is_common(written, tagger)


def _runs(text: str, words: list[Word]) -> list[list[Word]]:
    """Words that follow one another, with at most an initial between them."""
    runs: list[list[Word]] = []
    for word in words:
        if runs and _ADJOINING.fullmatch(text, runs[-1][-1].end, word.start):
            runs[-1].append(word)
        else:
            runs.append([word])
    return runs
