"""`:language`."""

from ontoshell.model.languages import Language, language_named
from ontoshell.session import replies
from ontoshell.session.invocation import Invocation, WrongArguments


def language(call: Invocation) -> replies.Reply:
    session = call.session
    if not call.argument:
        return replies.Text(f"The language is {session.language.display_name}.")
    if (chosen := language_named(call.argument)) is None:
        raise WrongArguments
    session.choose_language(chosen)
    ending = " A query ends with `end;`." if chosen is Language.TYPEQL else ""
    return replies.Done(f"The language is {chosen.display_name}.{ending}")
