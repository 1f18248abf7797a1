def codes(assessment):
    """Without the engine's own misreadings, which have tests of their own."""
    return [finding.code for finding in assessment.findings if not finding.is_misreading]


def finding(assessment, code):
    (found,) = [each for each in assessment.findings if each.code == code]
    return found


def place(text, found):
    return text[found.span.start : found.span.end]


def within(factor, estimate, actual):
    return actual / factor <= estimate <= actual * factor
