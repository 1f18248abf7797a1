"""APOC's functions: one usual case of each, and the edges where a wrong answer is near."""

import re

import pytest

from ontoshell.cypher.vocabulary import vocabulary
from ontoshell.model.errors import StatementError

CASES = {
    "any.properties({a: 1, b: 2}, ['b', 'c'])": {"b": 2},
    "any.properties({a: 1})": {"a": 1},
    "any.property({a: 1}, 'a')": 1,
    "coll.avg([1, 2.5])": 1.75,
    "coll.combinations(['a', 'b', 'c'], 2, 3)": [["a", "b"], ["a", "c"], ["b", "c"], ["a", "b", "c"]],
    "coll.contains([[1, 2]], [1])": False,
    "coll.containsAll([1, 2, 3], [3, 1, 1])": True,
    "coll.containsDuplicates([1, 2, 1])": True,
    "coll.disjunction([1, 1, 2], [2, 3])": [1, 3],
    "coll.dropDuplicateNeighbors([1, 1, null, null, 1])": [1, None, 1],
    "coll.duplicates([[1], 2, [1], 3, 2])": [[1], 2],
    "coll.duplicatesWithCount(['a', 'b', 'a'])": [{"item": "a", "count": 2}],
    "coll.flatten([1, [2, [3]], {a: 1}, null])": [1, 2, [3], {"a": 1}, None],
    "coll.flatten([1, [2, [3, []]]], true)": [1, 2, 3],
    "coll.frequencies(['b', 'a', 'b'])": [{"item": "b", "count": 2}, {"item": "a", "count": 1}],
    "coll.frequenciesAsMap([1, 'x', 1])": {"1": 2, "x": 1},
    "coll.indexOf(['a', 'b'], 'c')": -1,
    "coll.insert([1, 2], 2, [3])": [1, 2, [3]],
    "coll.insertAll([1, 4], 1, [2, 3])": [1, 2, 3, 4],
    "coll.intersection([3, 1, 1, 2], [1, 3])": [3, 1],
    "coll.isEqualCollection([1, 2, 2], [2, 1, 1])": False,
    "coll.max([1, 2.5, null])": 2.5,
    "coll.min([date('2021'), date('2020')]).year": 2020,
    "coll.occurrences([1, 2, 1], 1)": 2,
    "coll.pairs([1, 2])": [[1, 2], [2, None]],
    "coll.pairsMin([])": [],
    "coll.partition([1, 2, 3], 2)": [[1, 2], [3]],
    "coll.randomItem([7])": 7,
    "coll.randomItems([7], 3, true)": [7, 7, 7],
    "coll.remove([1, 2, 3], 1, 5)": [1],
    "coll.removeAll([1, 1, 2], [2])": [1, 1],
    "coll.set([1, 2], 0, 'x')": ["x", 2],
    "coll.sort(apoc.coll.shuffle([10, 9, 1.5, -1]))": [-1, 1.5, 9, 10],
    "coll.sort(['b', 'B', 'a'])": ["B", "a", "b"],
    "coll.sortMaps([{k: 1}, {}, {k: 2}], 'k')": [{"k": 2}, {"k": 1}, {}],
    "coll.sortMulti([{a: 1, b: 1}, {a: 0, b: 0}, {a: 1, b: 2}], ['^a', 'b'], 1, 1)": [{"a": 1, "b": 2}],
    "coll.sortNodes([{k: 2}, {k: 1}], '^k')": [{"k": 1}, {"k": 2}],
    "coll.subtract([1, 1, 2], [2])": [1],
    "coll.sum([1, 2])": 3.0,
    "coll.sum([])": None,
    "coll.sumLongs([1, 2.9])": 3,
    "coll.toSet([2, 1, 2])": [2, 1],
    "coll.union([2, 1], [1, 3])": [2, 1, 3],
    "coll.unionAll([1], [1])": [1, 1],
    "coll.zip([1, 2], ['a'])": [[1, "a"], [2, None]],
    "convert.fromJsonList('[1, 1.0, 1e2, -0.0, []]')": [1, 1.0, 100.0, -0.0, []],
    """convert.fromJsonList('{"a": [{"b": 1}, {}]}', '$.a[*].b')""": [1, None],
    """convert.fromJsonMap('{"a b": [{"c": null}]}', "$['a b'][0]")""": {"c": None},
    "convert.toJson({b: [1.0, 1e20, null], a: 'é\"', d: date('2020')})": (
        '{"a":"é\\"","b":[1.0,1.0E20,null],"d":"2020-01-01"}'
    ),
    "convert.toList([1])": [1],
    "convert.toMap(1)": None,
    "convert.toSet([1, 1])": [1],
    "convert.toSortedJsonMap({B: 1, a: 2})": '{"a":2,"B":1}',
    "create.uuid() = apoc.create.uuid()": False,
    "date.add(1, 'h', 1, 'days')": 25,
    "date.convert(-90, 's', 'm')": -1,
    "date.convertFormat('3 Feb 2001', 'd MMM yyyy')": "2001-02-03",
    "date.currentTimestamp() >= timestamp()": True,
    "date.field(0, 'h', 'Asia/Seoul')": 9,
    "date.format(86399999)": "1970-01-01 23:59:59",
    "date.format(1593561600, 's', \"EEE, d MMMM yy 'at' h:mm a XXX\", 'America/New_York')": (
        "Tue, 30 June 20 at 8:00 PM -04:00"
    ),
    "date.format(18627, 'd', 'YYYY yyyy')": "2021 2020",
    "date.fromISO8601('1970-01-01T01:00:00.5+01:00')": 500,
    "date.parse('19700102', 'd', 'yyyyMMdd')": 1,
    "date.parse('1/2/1970 12:30 AM', 'm', 'M/d/yyyy h:mm a')": 24 * 60 + 30,
    "date.parse('1970-01-01 09:00:00', 's', 'yyyy-MM-dd HH:mm:ss', 'Asia/Seoul')": 0,
    "date.parse('1970-01-01T00:00:01.250-0100', 'ms', \"yyyy-MM-dd'T'HH:mm:ss.SSSZ\")": 3_601_250,
    "date.parse('')": None,
    "date.toISO8601(1, 's')": "1970-01-01T00:00:01.000Z",
    "json.path('{\"a\": [5]}', 'a[0]')": 5,
    "map.clean({a: 1, b: '', c: null, d: [], e: 2}, ['a'], ['', []])": {"e": 2},
    "map.flatten({a: {b: {c: 1}}, d: [{e: 2}]})": {"a.b.c": 1, "d": [{"e": 2}]},
    "map.fromLists(['a'], [null])": {"a": None},
    "map.fromPairs([['a', 1], ['a', 2]])": {"a": 2},
    "map.fromValues(['a', 1, 'b', 2])": {"a": 1, "b": 2},
    "map.get({a: null}, 'a', 5)": None,
    "map.groupBy([{k: 1, v: 1}, {k: 1, v: 2}, {}], 'k')": {"1": {"k": 1, "v": 2}},
    "map.groupByMulti([{k: 'a'}, {k: 'a'}], 'k')": {"a": [{"k": "a"}, {"k": "a"}]},
    "map.merge({a: 1}, null)": {"a": 1},
    "map.mergeList([{a: 1, b: 1}, {a: 2}])": {"a": 2, "b": 1},
    "map.mget({a: 1}, ['a', 'b'], [0, 9])": [1, 9],
    "map.removeKey({a: 1, b: {a: 2, c: 3}}, 'a', {recursive: true})": {"b": {"c": 3}},
    "map.removeKeys({a: 1, b: 2}, ['a'])": {"b": 2},
    "map.setEntry({}, 'a', 1)": {"a": 1},
    "map.setKey({a: 1}, 'a', null)": {"a": None},
    "map.setLists({a: 1}, ['b'], [2])": {"a": 1, "b": 2},
    "map.setPairs({a: 1}, [['a', 2]])": {"a": 2},
    "map.setValues({}, ['a', 2])": {"a": 2},
    "map.sortedProperties({B: 1, a: 2}, false)": [["B", 1], ["a", 2]],
    "map.submap({a: 1, b: 2}, ['a', 'c'], [], false)": {"a": 1, "c": None},
    "map.values({a: 1, b: 2}, ['b', 'c', 'a'])": [2, 1],
    "meta.cypher.type([localdatetime()])": "LIST OF LOCAL_DATE_TIME",
    "temporal.format(localtime('13:05:09.12'), 'HH:mm:ss.SSSS')": "13:05:09.1200",
    "text.base64Decode(apoc.text.base64Encode(apoc.text.repeat('é', 60)))": "é" * 60,
    "text.camelCase('ÉCOLE du_soir')": "écoleDuSoir",
    "text.capitalize('élan vital')": "Élan vital",
    "text.capitalizeAll('a  bC')": "A  BC",
    "text.clean('Müller-Café 한 2')": "muellercafe한2",
    "text.compareCleaned('A b', 'a-B')": True,
    "text.decapitalize('AB')": "aB",
    "text.decapitalizeAll('AB CD')": "aB cD",
    "text.distance('kitten', 'sitting')": 3,
    "text.format('%-3s|%05d|%,.2f|%1$s %x%%', ['a', -42, 1234.567, 255])": "a  |-0042|1,234.57|a ff%",
    "text.fuzzyMatch('abc', 'axy')": False,
    "text.indexOf('abab', 'b', 2)": 3,
    "text.indexesOf('aaa', 'aa')": [0, 1],
    "text.jaroWinklerDistance('MARTHA', 'MARHTA')": pytest.approx(1 - 0.9611, abs=1e-4),
    "text.join(['a', null], '-')": "a-null",
    "text.levenshteinDistance('', 'ab')": 2,
    "text.levenshteinSimilarity('', '')": 1.0,
    "text.lpad('7', 3, '0') + apoc.text.rpad('abc', 2)": "007abc",
    r"text.regexGroups('a1 b', '([a-z])(\\d)?')": [["a1", "a", "1"], ["b", "b", None]],
    "text.regreplace('<a>x<b>', '<.*?>', '')": "x",
    r"text.replace('ab', '(a)(b)', '$2\\$&$0\\\\')": "b$&ab\\",
    r"text.replace('é1', '\\p{L}', 'x')": "x1",
    "text.replace('Mrs Mr', 'Mrs|Mr', '-')": "- -",
    "text.slug(' Crème brûlée, 2 ')": "Crème-brûlée-2",
    "text.snakeCase('oneTwo THREE')": "one-two-three",
    "text.sorensenDiceSimilarity('night', 'NACHT')": 0.25,
    "text.split(',a,,b,,', ',')": ["", "a", "", "b"],
    "text.split('a, b,c', ', ?', 2)": ["a", "b,c"],
    "text.toUpperCase('worksAt company')": "WORKS_AT_COMPANY",
    "text.upperCamelCase('a-b c')": "ABC",
    "text.urldecode('a+%C3%A9%25')": "a é%",
    "text.urlencode('a é~*')": "a+%C3%A9%7E*",
    "util.md5(['a', 'bc'])": "900150983cd24fb0d6963f7d28e17f72",
    "util.sha256(['abc']) STARTS WITH 'ba7816bf'": True,
    "util.validatePredicate(false, 'no', [])": True,
}
ERRORS = {
    "coll.sum(['a'])": "needs a number",
    "convert.fromJsonMap('{')": "not valid JSON",
    "convert.fromJsonMap('[]')": "needs a map",
    r"""convert.fromJsonMap('{"\\u0001": "node"}')""": "reserved",
    "date.format(0, 'ms', 'yyyy ww')": "uses ww",
    "date.format(0, 'week')": "no unit of time",
    "date.parse('2020/01/02', 'ms', 'yyyy-MM-dd')": "does not fit",
    "json.path('{}', '$..a')": "JSON path",
    "map.get({}, 'a')": "no key 'a'",
    r"map.setKey({}, '\u0001', 'node')": "reserved",
    "text.format('%e', [1.0])": "%e is not supported",
    "text.phonetic('a')": "apoc.text.phonetic() is not supported",
    "text.replace('Mrs', 'Mr|Mrs', '')": "Put the longer one first",
    r"text.replace('ab1', '(\\w+?)(\\d*)', '')": "lazy quantifier",
    "util.validatePredicate(true, 'bad %s', [1])": "bad 1",
}


def test_answers(evaluate):
    answers = {text: evaluate(f"apoc.{text}") for text in CASES}
    assert answers == CASES
    assert {text: type(value) for text, value in answers.items() if type(value) is int} == {
        text: int for text, value in CASES.items() if type(value) is int
    }
    assert repr(evaluate("apoc.convert.fromJsonList('[1e2, -0.0, 1]')")) == "[100.0, -0.0, 1]"


@pytest.mark.parametrize(("text", "words"), ERRORS.items())
def test_errors(evaluate, text, words):
    with pytest.raises(StatementError, match=re.escape(words)):
        evaluate(f"apoc.{text}")


def test_elements_stand_in_for_maps(column):
    assert column(
        """CREATE p = (a:A {k: 1, json: '{"b": 2}'})-[r:T]->(b) UNWIND [
            apoc.map.removeKey(a, 'json'), apoc.convert.getJsonProperty(a, 'json', 'b'),
            apoc.convert.getJsonPropertyMap(a, 'json'), apoc.convert.toList(p) = [a, r, b],
            apoc.coll.toSet([a, b, a]) = [a, b], apoc.convert.fromJsonMap(apoc.convert.toJson(a)).labels
        ] AS each RETURN each"""
    ) == [{"k": 1}, 2, {"b": 2}, True, True, ["A"]]


def test_each_row_draws_anew(column):
    assert column("UNWIND range(1, 60) AS i RETURN count(DISTINCT apoc.coll.randomItem([1, 2]))") == [2]


def test_every_function_has_a_helper_and_takes_nulls(evaluate):
    refusing = {
        "map.fromlists",
        "map.setlists",
        "map.setkey",
        "map.setentry",
        "map.get",
        "coll.sortmaps",
        "coll.sortnodes",
    }
    refused = set()
    for name, signature in vocabulary().functions.items():
        if name.startswith("apoc."):
            try:
                evaluate(f"{name}({', '.join('null' for each in signature.parameters if not each.optional)})")
            except StatementError as error:
                assert error.kind.startswith("InvalidArgument"), name
                refused.add(name.removeprefix("apoc."))
    assert refused == refusing
