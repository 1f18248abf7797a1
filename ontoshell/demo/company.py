"""The sample graph: an invented company, the same on every machine.

Sizes and degrees are skewed on purpose, so that the same pattern earns different plans for different values.
Days are ISO text, and each property has one type, so every engine stores it alike.
"""

import random
from collections.abc import Sequence
from datetime import date, timedelta
from itertools import accumulate, product
from typing import TypeAlias, TypeVar

from ontoshell.model.values import Value

T = TypeVar("T")
Nodes: TypeAlias = list[tuple[str, dict[str, Value]]]
Relationships: TypeAlias = list[tuple[int, str, int, dict[str, Value]]]

_EMPLOYEES = 5_000
_MEETINGS = 14_000
_PROJECTS = 500
_ROOMS = 200

_CITIES = ("Seoul", "Berlin", "Toronto", "Lagos", "São Paulo", "Oslo", "Pune", "Auckland")
_TITLES = ("Engineer", "Analyst", "Designer", "Account Executive", "Researcher", "Recruiter", "Counsel")
_DEPARTMENTS = ("Engineering", "Sales", "Support", "Research", "Finance", "Legal")
_TOPICS = ("Stand-up", "One-to-one", "Planning", "Design review", "Retrospective", "Interview", "Incident")


def _words(text: str) -> list[str]:
    return text.split()


_GIVEN_NAMES = _words(
    "Ada Amara Anders Anika Arjun Astrid Ayla Bao Beatriz Bruno Camille Carlos Chen Chidi Clara Dara "
    "Diego Ebba Elena Emeka Emil Esra Farah Felix Freya Gabriel Greta Hana Haruto Hugo Ida Imani Ines "
    "Isaac Ivan Jamal Jisoo Jonas Julia Kai Kavya Kenji Lars Layla Leo Lina Luca Maia Malik Marta Mateo "
    "Mei Minjun Nadia Nia Nikolai Noah Noor Olga Omar Oskar Paulo Priya Quinn Rafael Rania Ravi Rosa Sami "
    "Sara Seoyeon Sofia Tariq Tess Theo Uma Vera Wiremu Yara Zoë"
)
_FAMILY_NAMES = _words(
    "Park Abara Ahmed Almeida Bakker Banerjee Berg Bianchi Brandt Campbell Castro Chaudhry Cho Choi Cohen "
    "Costa Dahl Demir Desai Diallo Dubois Eze Fischer Fraser García Gupta Haddad Hansen Hoang Horvat Ito "
    "Iyer Jensen Jung Kang Kaya Khan Kim Kovács Kowalski Larsen Lee Lim Lopes Martin Mensah Meyer Moreau "
    "Müller Murphy Nair Nakamura Ngata Nguyen Novak Obi Okafor Olsen Ortiz Patel Petrov Rao Reyes Rossi "
    "Santos Sato Shah Silva Singh Tanaka Tremblay Varga Wang Weber Wilson Yilmaz Yoon Young Zhang Zhou"
)
_AREAS = _words(
    "Platform Payments Search Mobile Data Security Growth Billing Identity Storage Network Design Insights "
    "Partners Compliance Logistics Quality Media Devices Docs"
)
_UNITS = _words("Core Tools Labs North South East West Edge Cloud Studio Ops Next")
_SKILLS = _words(
    "SQL Python Writing Spreadsheets Negotiation TypeScript Statistics PostgreSQL Korean German Portuguese "
    "Kubernetes Accounting Mentoring Cypher Typography Contracts Cryptography Compilers Acoustics"
)
_TREES = _words(
    "Alder Birch Cedar Elm Fir Ginkgo Hazel Juniper Kauri Larch Maple Oak Pine Rowan Willow 은행나무"
)


class _Company:
    def __init__(self) -> None:
        self.nodes: Nodes = []
        self.relationships: Relationships = []
        self._random = random.Random(20_000)
        offices = [self._add("Office", city=city, opened=1998 + 3 * i) for i, city in enumerate(_CITIES)]
        rooms = self._rooms(offices)
        teams = self._teams()
        employees = self._employees(offices, teams)
        self._acquaint(employees)
        self._skills(employees)
        self._projects(teams, employees)
        self._meetings(rooms, employees)

    def _rooms(self, offices: Sequence[int]) -> list[int]:
        rooms = []
        for number, office in enumerate(self._skewed(offices, _ROOMS)):
            name = f"{_TREES[number % len(_TREES)]} {number // len(_TREES) + 1}"
            capacity = self._skewed((4, 6, 8, 12, 20, 60, 200), 1)[0]
            rooms.append(self._add("Room", name=name, capacity=capacity, floor=self._random.randint(1, 12)))
            self._link(rooms[-1], "LOCATED_IN", office)
        return rooms

    def _teams(self) -> list[int]:
        names = [f"{area} {unit}" for unit, area in product(_UNITS, _AREAS)]
        return [
            self._add("Team", name=name, department=department, budget=self._random.randint(2, 90) * 50_000)
            for name, department in zip(names, self._skewed(_DEPARTMENTS, len(names)), strict=True)
        ]

    def _employees(self, offices: Sequence[int], teams: Sequence[int]) -> list[int]:
        first, *others = product(_GIVEN_NAMES, _FAMILY_NAMES)
        people = zip(
            [first, *self._random.sample(others, _EMPLOYEES - 1)],
            self._skewed(_TITLES, _EMPLOYEES),
            self._skewed(range(1, 9), _EMPLOYEES),
            self._skewed(offices, _EMPLOYEES),
            self._skewed(teams, _EMPLOYEES, steepness=0.7),
            strict=True,
        )
        employees: list[int] = []
        for number, ((given, family), title, level, office, team) in enumerate(people):
            employee = self._add(
                "Employee",
                name=f"{given} {family}",
                email=f"{given}.{family}@example.com".lower(),
                title=title,
                level=level,
                salary=round(38_000 * 1.2**level * self._random.uniform(0.9, 1.3) / 100) * 100,
                hired=2025 - min(25, int(self._random.expovariate(1 / 5))),
                remote=self._random.random() < 0.2,
            )
            self._link(employee, "BASED_IN", office)
            self._link(employee, "MEMBER_OF", team, since=self._random.randint(2018, 2025))
            if number:
                self._link(employee, "REPORTS_TO", employees[(number - 1) // 7])
            employees.append(employee)
        return employees

    def _acquaint(self, employees: Sequence[int]) -> None:
        known = iter(self._skewed(employees, 14 * len(employees), steepness=0.4))
        for employee in employees:
            for other in sorted({next(known) for _ in range(self._random.randint(2, 14))} - {employee}):
                self._link(employee, "KNOWS", other)

    def _skills(self, employees: Sequence[int]) -> None:
        skills = [self._add("Skill", name=name) for name in _SKILLS]
        for employee in employees:
            for skill in sorted(set(self._skewed(skills, self._random.randint(1, 3), steepness=1.3))):
                self._link(employee, "HAS_SKILL", skill, years=self._random.randint(1, 15))

    def _projects(self, teams: Sequence[int], employees: Sequence[int]) -> None:
        states = self._skewed(("done", "active", "planned", "cancelled"), _PROJECTS, steepness=1.5)
        for number, (team, status) in enumerate(zip(self._skewed(teams, _PROJECTS), states, strict=True)):
            name = f"{self._random.choice(_AREAS)}-{number + 1}"
            project = self._add("Project", name=name, status=status, risk=round(self._random.random(), 2))
            self._link(team, "OWNS", project)
            for employee in self._random.sample(employees, self._group_size(smallest=4, largest=150)):
                self._link(employee, "WORKS_ON", project, hours=self._random.randint(2, 40))

    def _meetings(self, rooms: Sequence[int], employees: Sequence[int]) -> None:
        sizes = [self._group_size(smallest=2, largest=200) for _ in range(_MEETINGS)]
        guests = iter(self._skewed(employees, sum(sizes), steepness=0.5))
        places = self._skewed(rooms, _MEETINGS, steepness=0.8)
        for size, room, topic in zip(sizes, places, self._skewed(_TOPICS, _MEETINGS), strict=True):
            day = date(2025, 1, 6) + timedelta(
                weeks=self._random.randrange(51), days=self._random.randrange(5)
            )
            meeting = self._add(
                "Meeting",
                topic=topic,
                day=day.isoformat(),
                hour=self._random.randint(8, 17),
                minutes=self._skewed((30, 60, 15, 45, 90, 240), 1, steepness=1.4)[0],
            )
            self._link(meeting, "HELD_IN", room)
            for employee in sorted({next(guests) for _ in range(size)}):
                self._link(employee, "ATTENDS", meeting)

    def _group_size(self, *, smallest: int, largest: int) -> int:
        return min(largest, int(smallest * self._random.paretovariate(1.8)))

    def _skewed(self, choices: Sequence[T], count: int, steepness: float = 1) -> list[T]:
        """Zipf's law: the earlier a choice stands, the more often it is drawn."""
        weights = list(accumulate(rank**-steepness for rank in range(1, len(choices) + 1)))
        return self._random.choices(choices, cum_weights=weights, k=count)

    def _add(self, label: str, **properties: Value) -> int:
        self.nodes.append((label, properties))
        return len(self.nodes) - 1

    def _link(self, start: int, type_name: str, end: int, **properties: Value) -> None:
        self.relationships.append((start, type_name, end, properties))


def generate() -> tuple[Nodes, Relationships]:
    """In the form that `Engine.load` takes."""
    company = _Company()
    return company.nodes, company.relationships
