"""What a clause says of a lesion's kind, texture, number and size."""

from radsift.core.arrays import inlined
from radsift.extraction import records as r
from radsift.extraction.records import Clause
from radsift.rules.staging import lesions as ls
from radsift.rules.staging import tables as t
from radsift.rules.staging.lesions import Case, Lesion

_SUBSOLID = t.GROUND_GLASS | t.PART_SOLID | t.PURE


@inlined
def add_details(case: Case, at: int, clause: Clause, end: int) -> None:
    lesion, lead, count = case.lesions[at], case.rows[clause.first_row], case.said[clause.first_row].count
    ls.add_sentence(lesion, lead.sentence)
    lesion.context |= lead.context
    if count > r.MANY:
        lesion.stations_counted = max(lesion.stations_counted, r.MANY if count == r.MANY_STATIONS else r.ONE)
    else:
        lesion.count = max(lesion.count, count)
    is_first = lesion.sentence == lead.sentence
    for each in range(clause.first_row, end):
        row, name, certainty = case.rows[each], case.said[each].name, case.said[each].certainty
        if not certainty:
            continue
        if row.kind & r.LESION and lesion.noun != ls.EFFUSION:
            # "A tumour cannot be excluded" describes none.
            is_described = certainty > t.REMOTE or lead.context & (r.SIZE | r.PLACE)
            noun = (
                ls.VAGUE if name == t.LESION or not is_described else ls.MASS if name == t.MASS else ls.NODULE
            )
            lesion.noun, lesion.count = (
                max(lesion.noun, noun),
                lesion.count or (r.MANY if row.kind & r.PLURAL else r.ONE),
            )
        elif name & (t.EFFUSION | t.FLUID) and lesion.region in (ls.PLEURA, ls.PERICARDIUM):
            lesion.noun = lesion.noun or ls.EFFUSION
        elif row.kind & r.NODE and row.kind & r.PLURAL:
            lesion.count = lesion.count or r.MANY
        elif row.kind & r.TEXTURE:
            lesion.names |= name
            lesion.is_thoracic |= lesion.region == ls.LUNG and name & _SUBSOLID != 0
            # Ground glass in a later sentence lies around the lesion, unless it is called pure or the whole
            # of it.
            if name == t.PURE or (name == t.GROUND_GLASS and (is_first or lead.measures & r.WHOLE)):
                lesion.texture = lesion.texture or t.GROUND_GLASS
            lesion.texture = name if name == t.PART_SOLID else lesion.texture
        is_swallowed = name == t.FUSED or (
            name == t.INVADES and clause.opener == r.SPLIT and not lead.context & r.PLACE
        )
        is_of_nodes = (
            row.kind & r.QUALITY or name == t.LYMPHADENOPATHY or (is_first and name & (t.INVADES | t.REACHES))
        )
        if lesion.region != ls.NODE and is_swallowed:
            # "The hilar nodes are fused with the mass."
            for other in ls.remembered(case):
                nodes = case.lesions[other]
                if nodes.region == ls.NODE and nodes.latest == lead.sentence:
                    nodes.abnormal = max(nodes.abnormal, certainty)
        elif name & (t.AVID | t.RING_ENHANCING) or (
            lesion.region == ls.NODE and is_of_nodes and name != t.NORMAL
        ):
            _call_abnormal(case, at, each)
    _add_sizes(case, lesion, clause.first_row)


@inlined
def _call_abnormal(case: Case, at: int, number: int) -> None:
    lesion, row, said = case.lesions[at], case.rows[number], case.said[number]
    is_mild = said.name == t.PROMINENT or (said.name == t.ENLARGED and said.is_mild)
    # In "縦隔リンパ節、肺門リンパ節の腫大" and "nodes in the mediastinum and hilum are enlarged" both are.
    is_shared = row.context & r.HEAD_LAST or (lesion.region == ls.NODE and not row.context & r.NODE)
    listed = ls.listed_with(case, at, row) if is_shared else 1
    for back in range(min(at, ls.MEMORY)):
        each = case.lesions[at - back]
        if listed >> back & 1 and each.run == lesion.run and each.region == lesion.region:
            each.abnormal = max(each.abnormal, min(said.certainty, t.REMOTE if is_mild else t.CERTAIN))


@inlined
def _add_sizes(case: Case, lesion: Lesion, number: int) -> None:
    row, said = case.rows[number], case.said[number]
    if row.link and not lesion.size:
        lesion.size = said.short if lesion.region == ls.NODE else said.size
    if said.solid == 0:
        lesion.texture = t.GROUND_GLASS
    elif lesion.texture and row.measures & (r.SOLID | r.SOLID_WORD):
        lesion.texture = t.PART_SOLID
    # "Ground glass of 25 mm, with an 8 mm nodule inside."
    is_core = row.context & r.INSIDE or (lesion.texture == t.PART_SOLID and lesion.count != r.MANY)
    if said.solid > 0:
        lesion.solid = max(lesion.solid, said.solid)
    elif (
        lesion.texture
        and row.link
        and row.context & r.SIZE
        and is_core
        and lesion.solid < 0 < said.size < lesion.size
    ):
        lesion.solid = said.size
