"""A finished preview, whose true counters stand in for the estimate of the same write."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from ontoshell.model.assessment import Assessment, Thresholds
from ontoshell.model.findings import Finding, Severity, Span
from ontoshell.model.values import Parameters
from ontoshell.model.write_limits import FEWEST_FOR_A_MASS_DELETE, elements_created, elements_deleted

_STANDING_SECONDS = 60.0
_SINGULARS = {"properties": "property", "indexes": "index"}


@dataclass(slots=True)
class Preview:
    graph: str
    text: str
    parameters: Parameters
    counters: Mapping[str, int]
    changed: int | None  # existing elements; None if there were too many to tell apart
    made_at: float = field(default_factory=time.monotonic)

    def is_of(self, graph: str, text: str, parameters: Parameters) -> bool:
        is_same = (graph, _bare(text), parameters) == (self.graph, _bare(self.text), self.parameters)
        return is_same and time.monotonic() - self.made_at < _STANDING_SECONDS

    def applied_to(self, estimate: Assessment, thresholds: Thresholds) -> Assessment:
        effects = [_words(name, count) for name, count in self.counters.items()] or ["nothing changed"]
        effects[-1] += " in the preview"
        created = elements_created(self.counters)
        sizes = {"large-create": (created, thresholds.created, "created", "new")}
        if self.changed is not None:
            sizes["large-change"] = (self.changed, thresholds.changed, "deleted or changed", "existing")
        findings = [each for each in estimate.findings if each.code not in sizes]
        for code, (count, limit, did, which) in sizes.items():
            if count > limit:
                message = f"The preview {did} {count:,} {which} elements: over the limit of {limit:,}."
                span = next((each.span for each in estimate.findings if each.code == code), None)
                findings.append(
                    Finding(
                        code, Severity.WARNING, message, span or Span(0, len(estimate.text)), figure=count
                    )
                )
        changed = estimate.changed if self.changed is None else self.changed
        loss = estimate.mass_loss if elements_deleted(self.counters) >= FEWEST_FOR_A_MASS_DELETE else None
        return replace(
            estimate,
            findings=tuple(findings),
            effects=(*effects,),
            changed=changed,
            created=created,
            mass_loss=loss,
        )


def _bare(text: str) -> str:
    return text.strip().removesuffix(";").rstrip()


def _words(counter: str, count: int) -> str:
    noun, _, verb = counter.partition("-")
    return f"{count:,} {_SINGULARS.get(noun, noun.removesuffix('s')) if count == 1 else noun} {verb}"
