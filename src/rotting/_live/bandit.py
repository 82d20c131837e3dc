"""The live bandit that users hold."""

import os
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn, Self, TypeVar

from rotting._errors import InputError
from rotting._live.calls import arms as arm_calls
from rotting._live.calls import choosing, consent, history, rewarding, scoring
from rotting._live.calls.requests import ANYONE, Request, check_person, requests_of
from rotting._live.errors import NotCopiedError
from rotting._live.limits import (
    LARGEST_BATCH,
    ArmsGiven,
    check_arms,
    check_features,
    check_list,
    check_name,
    check_names,
)
from rotting._live.locked import LockedBandit
from rotting._live.log.moments import Moment, check_moment, check_period
from rotting._live.persons.caps import Cap
from rotting._live.results import (
    Answer,
    ArmState,
    Decision,
    Estimate,
    Lift,
    RowsLearned,
    RowsRewarded,
    Status,
)
from rotting._live.state.status import required_lift
from rotting._live.stores import open_store
from rotting._live.warning import warn_caller
from rotting._words import counted
from rotting.policies._policy import Policy

if TYPE_CHECKING:
    import polars as pl

Result = TypeVar("Result")
Rewards = Iterable[tuple[str, float] | tuple[str, float, str | None]]


class Bandit:
    """Chooses among named arms, and learns from rewards that may come late, twice or never.

    It is safe to use from threads. With a store, a call that has returned is durable, and any
    number of processes may open the same bandit. Opening one that exists adds any new arms, and
    keeps its stored policy and settings where they are left out here.

    Args:
        arms: The arms' names, or a dict of names and their features: text, numbers and lists.
        policy: A name such as "raw-ucb:sigma=0.5", or an object. Left out, it is "wear-ucb"
            until the bandit is given a person, a context or features, and "fatigue" from then on.
        seed: Fixes the random draws of a bandit that is new.
        store: The path of a SQLite file, or a postgresql:// URL. By default memory alone.
        name: Tells the bandits of one store apart.
        wait: The attribution window: the seconds for which a decision takes a reward. By default
            seven days, or 600 for a published policy, which learns only from final rewards.
        default_reward: What a decision gets if no reward comes. By default 0.
        min_share: Each eligible arm's least chance of being chosen. By default 0. Where the
            shares would add up to more than 1, the split is even.
        max_reward: A reward further from 0 than this is refused. By default 10⁹.
        holdout: The share of persons who get plain rotation, for `lift`. By default 0.
        caps: How often one person may be shown something, as a list of `Cap`. By default none.
        sum_rewards: Whether a decision takes several rewards, which add up. By default not.
        keep_days: The log is pruned to so many days. By default 0, which keeps it for good.
        may_skip: Whether to send a person nothing where waiting is worth more. By default not.
        send_cost: What a message costs, in the unit of the rewards. By default 0.
        clock: Gives the time in Unix seconds.

    Raises:
        ConflictError: The stored bandit runs another policy. See `change_policy`.
        StoreError: The store cannot be used. Any method may raise this.

    >>> import rotting
    >>> bandit = rotting.Bandit(["sale", "gifts"])
    >>> decision = bandit.choose(person="u81", context={"device": "phone"})
    >>> bandit.reward(decision.id, 1)
    'accepted'
    """

    def __init__(
        self,
        arms: ArmsGiven,
        *,
        policy: str | Policy | None = None,
        seed: int | None = None,
        store: str | os.PathLike[str] | None = None,
        name: str = "default",
        wait: float | None = None,
        default_reward: float | None = None,
        min_share: float | None = None,
        max_reward: float | None = None,
        holdout: float | None = None,
        caps: Iterable[Cap] | None = None,
        sum_rewards: bool | None = None,
        keep_days: float | None = None,
        may_skip: bool | None = None,
        send_cost: float | None = None,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._name, self._store = name, open_store(store, clock=clock)
        self._store.open(
            name,
            arms,
            policy=policy,
            seed=seed,
            wait=wait,
            default_reward=default_reward,
            min_share=min_share,
            max_reward=max_reward,
            holdout=holdout,
            caps=caps,
            sum_rewards=sum_rewards,
            keep_days=keep_days,
            may_skip=may_skip,
            send_cost=send_cost,
        )

    def choose(
        self,
        *,
        eligible: ArmsGiven | None = None,
        key: str | None = None,
        person: str | int | None = None,
        context: Mapping[str, Any] | None = None,
    ) -> Decision:
        """Choose an arm. It wears from this moment.

        Args:
            eligible: Choose among these arms only. A dict of names and their features also adds
                those that are new. It never brings back one that is paused or retired.
            key: A call with the key of an earlier one gets that call's decision. A key is
                remembered for two days, or for a `wait` that was given if that is longer.
            person: Who will see it, as text or a whole number. Only a keyed hash is kept.
            context: Fields of text, numbers, booleans or lists that may bear on which arm is best.

        Raises:
            CappedError: The caps leave no arm for this person.
            SkippedError: They have opted out, or with `may_skip` it is better to send nothing.

        >>> import rotting
        >>> bandit = rotting.Bandit(["sale", "gifts"], policy="rotation")
        >>> sorted(bandit.choose(person="u81").arm for _ in range(2))
        ['gifts', 'sale']
        """
        is_empty = eligible is None and key is None and person is None and context is None
        request = ANYONE if is_empty else Request(1, eligible, key, person, context)
        return self._store.run(self._name, choosing.choose, request)[0]

    def choose_many(
        self,
        count: int,
        *,
        eligible: ArmsGiven | None = None,
        key: str | None = None,
        person: str | int | None = None,
        context: Mapping[str, Any] | None = None,
    ) -> list[Decision]:
        """What `count` calls of `choose` would give, with one write to the store.

        Raises:
            CappedError: The caps do not allow this person all of them, and none is made.

        >>> import rotting
        >>> [each.arm for each in rotting.Bandit(["a", "b"], policy="round-robin").choose_many(3)]
        ['a', 'b', 'a']
        """
        return self._store.run(
            self._name, choosing.choose, Request(count, eligible, key, person, context)
        )

    def choose_each(self, items: Iterable[Mapping[str, Any]]) -> list[Decision | None]:
        """`choose` for each item, with one write to the store. If one is refused, none is made.

        A known key for the same person gets its first decision, even if the rest of the item has
        changed. So does a skip. Any other item that gets None uses up no key.

        Args:
            items: Up to 10,000 dicts of the arguments of `choose`.

        Returns:
            Each item's decision. None for a skip, a person who has opted out, or where no arm is
            active, eligible and under its caps.

        >>> import rotting
        >>> bandit = rotting.Bandit(["sale", "gifts"], policy="rotation")
        >>> bandit.choose_each([{"person": "u1", "eligible": ["sale"], "key": "monday u1"}])[0].arm
        'sale'
        """
        return self._store.run(self._name, choosing.choose_each, requests_of(_batch(items)))

    def choose_slate(
        self,
        size: int,
        *,
        eligible: ArmsGiven | None = None,
        key: str | None = None,
        person: str | int | None = None,
        context: Mapping[str, Any] | None = None,
    ) -> list[Decision]:
        """Decisions on `size` different arms, best place first. The rest is as for `choose`.

        Each place has its own id, and its probability given the places before it. Where there are
        fewer arms, or the caps leave fewer, the slate is shorter.

        >>> import rotting
        >>> slate = rotting.Bandit(["a", "b", "c"], policy="rotation").choose_slate(3, person="u81")
        >>> sorted(decision.arm for decision in slate)
        ['a', 'b', 'c']
        """
        return self._store.run(
            self._name, choosing.choose, Request(size, eligible, key, person, context, True)
        )

    def scores(
        self,
        *,
        person: str | int | None = None,
        context: Mapping[str, Any] | None = None,
        eligible: ArmsGiven | None = None,
    ) -> dict[str, float]:
        """The reward to expect of each active arm now, with this person's wear and taste.

        The best comes first. It decides nothing and ignores the caps. To record what your own
        ranker then shows, call `choose` with that one arm as `eligible`.

        Raises:
            InputError: The policy keeps no estimates.

        >>> import rotting
        >>> feed = rotting.Bandit({"i1": {"category": "shoes"}, "i2": {"category": "hats"}})
        >>> sorted(feed.scores(person="u81"))
        ['i1', 'i2']
        """
        request = Request(1, eligible, None, person, context)
        return self._store.run(self._name, scoring.scores, request)

    def choose_table(
        self,
        audience: Any,
        *,
        key: str,
        most: int | None = None,
        out: str | os.PathLike[str] | None = None,
        executor: Executor | None = None,
        workers: int | None = None,
        person_column: str | None = None,
        context_columns: str | Sequence[str] | None = None,
        channel: str | None = None,
        encoding: str | None = None,
        progress: Callable[[int, int], object] | None = None,
    ) -> "pl.DataFrame | None":
        """Choose for each person in a table, as `choose` would, on all cores or a cluster.

        Args:
            audience: A file, a folder of parts or a frame, with a column "person".
            key: Names the send. For two days, the same key finishes it and gives the same rows.
            most: Send only so many messages, to those for whom they are worth most.
            out: A .csv or .parquet file to write, in place of returning a frame.
            executor: Such as a Dask client's `get_executor()`. Its workers must reach the store.
            workers: By default this machine's cores, or 16 with an executor.
            person_column: A header that is not recognised.
            context_columns: By default the other columns, without those that identify people.
            channel: "email", "sms" or "push", where the table has consent for several.
            encoding: For text that is not UTF-8, UTF-16 or Windows-1252.
            progress: It is called with the work done and the work in all.

        Returns:
            A polars frame with a row for each person, in the table's order: `person`, `arm` (null
            for no message), `id`, `probability` and `reason`.

        >>> import polars as pl, rotting
        >>> bandit = rotting.Bandit(["sale"], policy="rotation")
        >>> bandit.choose_table(pl.DataFrame({"person": [7, 9]}), key="monday")["arm"].to_list()
        ['sale', 'sale']
        """
        from rotting._live.sends.driver import choose_table  # Loads polars.
        from rotting._logs.audience import AudienceTable

        return choose_table(
            self._store,
            self._name,
            AudienceTable(audience, person_column, context_columns, channel, encoding),
            key=key,
            most=most,
            out=out,
            executor=executor,
            workers=workers,
            progress=progress,
            warn=warn_caller,
        )

    def reward(self, id: str, reward: float, *, key: str | None = None) -> Answer:
        """Give a decision its reward.

        Args:
            id: The decision's.
            reward: Any number: 1 for a click, or the value of a sale.
            key: With `sum_rewards`, tells a decision's rewards apart: "click", "order 7".

        Returns:
            "accepted"; "duplicate" if it has that reward already; or "expired" if its window has
            closed or it was cancelled. Only an accepted reward is learned from.

        Raises:
            NotFoundError: This bandit made no such decision.
            ConflictError: The decision has another reward, under the same key if they add up.

        >>> import rotting
        >>> bandit = rotting.Bandit(["sale"], policy="round-robin", sum_rewards=True)
        >>> id = bandit.choose().id
        >>> [bandit.reward(id, 1, key=key) for key in ("click", "order", "click")]
        ['accepted', 'accepted', 'duplicate']
        """
        return self._store.run(self._name, rewarding.reward, (id, reward, key))

    def reward_many(self, rewards: Rewards) -> list[Answer]:
        """`reward` for each id, reward and perhaps key. If one is refused, none is applied.

        >>> import rotting
        >>> bandit = rotting.Bandit(["sale"], policy="round-robin")
        >>> bandit.reward_many([(decision.id, 1) for decision in bandit.choose_many(2)])
        ['accepted', 'accepted']
        """
        return self._store.run(self._name, rewarding.reward_many, _batch(rewards))

    def reward_each(self, rewards: Rewards) -> list[Answer | InputError]:
        """As `reward_many`, but the good items are applied, and a bad one's answer is its error.

        >>> import rotting
        >>> bandit = rotting.Bandit(["sale"], policy="round-robin")
        >>> good, bad = bandit.reward_each([(bandit.choose().id, 1), ("no such id", 1)])
        >>> good, type(bad).__name__
        ('accepted', 'NotFoundError')
        """
        return self._store.run(self._name, rewarding.reward_each, _batch(rewards))

    def reward_table(
        self,
        outcomes: Any,
        *,
        reward_event: str | None = None,
        date_order: str | None = None,
        encoding: str | None = None,
        progress: Callable[[int, int], object] | None = None,
    ) -> RowsRewarded:
        """Take a table of outcomes. The good rows are applied, and it is safe to repeat.

        Args:
            outcomes: A file, a folder or a frame with "id" and "reward", and perhaps "time" and
                "key". Or a sender's log of events, whose bounces cancel and whose unsubscribes opt
                out. Without ids, an event goes to its person's latest decision before its time.
            reward_event: The event that is the reward, or "revenue". By default a click.
            date_order, encoding: As for `learn_from`.
            progress: It is called with the rows done and the rows in all.

        Returns:
            How many were `accepted`, `duplicate`, `expired`, `cancelled` and `opted_out`, and the
            `row` and `reason` of each that was `refused`.

        >>> import polars as pl, rotting
        >>> bandit = rotting.Bandit(["sale"], policy="rotation")
        >>> print(bandit.reward_table(pl.DataFrame({"id": [bandit.choose().id], "reward": [1]})))
        1 accepted
        """
        from rotting._live.sends.responses import reward_table, usual_event  # Loads polars.
        from rotting._logs.responses import read_responses
        from rotting._tables import Note, warn

        usual = self._store.call(self._name, usual_event)
        read = read_responses(outcomes, usual, reward_event, date_order, encoding)
        result, notes = reward_table(self._store, self._name, read, progress), read.notes
        if result.refused:
            refused = counted(len(result.refused), "row")
            notes.append(Note(f"Refused {refused}, first {result.refused[0]}", doubtful=True))
        warn(notes, stacklevel=2)
        return result

    def cancel(self, id: str) -> Answer:
        """Take back a decision that was never shown, and its dose. Answers as `reward` does.

        >>> import rotting
        >>> bandit = rotting.Bandit(["sale"], policy="round-robin")
        >>> bandit.cancel(bandit.choose().id)
        'accepted'
        """
        return self._store.run(self._name, rewarding.cancel, id)

    def cancel_many(self, ids: Iterable[str]) -> list[Answer]:
        """`cancel` for each id. If one is refused, none is applied.

        >>> import rotting
        >>> bandit = rotting.Bandit(["sale"], policy="round-robin")
        >>> bandit.cancel_many(decision.id for decision in bandit.choose_many(2))
        ['accepted', 'accepted']
        """
        return self._store.run(self._name, rewarding.cancel_many, _batch(ids))

    def opt_out(self, person: str | int) -> None:
        """Make no decision for this person until `opt_in`. It outlasts `forget` and pruning.

        Call it when they unsubscribe: `fatigue` learns from it what drives people away.

        >>> import rotting
        >>> bandit = rotting.Bandit(["sale"], policy="round-robin")
        >>> bandit.opt_out("u81")
        >>> bandit.choose_each([{"person": "u81"}])
        [None]
        """
        self._store.run(self._name, consent.opt_out, [check_person(person)])

    def opt_out_many(self, persons: Iterable[str | int]) -> None:
        """`opt_out` for up to 10,000 persons, with one write to the store.

        >>> import rotting
        >>> bandit = rotting.Bandit(["sale"], policy="round-robin")
        >>> bandit.opt_out_many(["u81", "u82"])
        >>> bandit.status().opted_out
        2
        """
        self._store.run(self._name, consent.opt_out, consent.checked_persons(_batch(persons)))

    def opt_in(self, person: str | int) -> None:
        """Undo `opt_out`.

        >>> import rotting
        >>> bandit = rotting.Bandit(["sale"], policy="round-robin")
        >>> bandit.opt_out("u81")
        >>> bandit.opt_in("u81")
        >>> bandit.status().opted_out
        0
        """
        self._store.run(self._name, consent.opt_in, person)

    def learn_from(
        self,
        log: Any,
        *,
        key: str | None = None,
        time_column: str | None = None,
        person_column: str | None = None,
        arm_column: str | None = None,
        reward_column: str | None = None,
        context_columns: str | Sequence[str] | None = None,
        event_column: str | None = None,
        send_event: str | None = None,
        reward_event: str | None = None,
        date_order: str | None = None,
        encoding: str | None = None,
    ) -> RowsLearned:
        """Start from history: teach the policy, and give each person their doses and caps.

        The rows are no decisions of this bandit. Those that an earlier history had are skipped,
        so it is safe to give one twice, in overlapping parts, or again after an interrupt.
        They teach the features that their arms have now.

        Args:
            log: A row for each showing, with its time, person, arm, reward and any context: a file,
                a folder of parts, a pandas or polars frame, or a list of these.
            key: Rows under different keys, such as two products', are never taken for repeats.
            time_column, person_column, arm_column, reward_column: A header that is not recognised.
            context_columns: By default "context", which holds JSON, or else the other columns.
            event_column, send_event, reward_event: For a log with a row for each event.
            date_order: "dmy" or "mdy", for files in which no date shows what 01/02/2026 means.
            encoding: For text that is not UTF-8, UTF-16 or Windows-1252.

        Returns:
            How many rows were `learned`, `repeated` an earlier history, or had an `unknown_arm`.

        >>> import rotting
        >>> import io
        >>> log = io.StringIO("time,person,arm,reward\\n2026-03-01 09:00,u81,sale,1")
        >>> rotting.Bandit(["sale", "gifts"], policy="rotation").learn_from(log)
        RowsLearned(learned=1, repeated=0, unknown_arm=0)
        """
        from rotting._logs import read_log  # Loads polars.
        from rotting._tables import warn

        read = read_log(
            log,
            time=time_column,
            person=person_column,
            arm=arm_column,
            reward=reward_column,
            context=context_columns,
            event=event_column,
            send_event=send_event,
            reward_event=reward_event,
            date_order=date_order,
            encoding=encoding,
        )
        warn(read.notes, stacklevel=2)
        learned, doubts = self._store.learn(
            self._name, history.LogShowings(read), key, opted_out=read.others_unsubscribed
        )
        for doubt in doubts:
            warn_caller(doubt)
        return learned

    def add_arm(self, arm: str, *, features: Mapping[str, Any] | None = None) -> None:
        """Add an arm, or bring back a retired one. Features that are given replace its old ones.

        >>> import rotting
        >>> bandit = rotting.Bandit(["sale"], policy="round-robin")
        >>> bandit.add_arm("gifts")
        >>> [arm.name for arm in bandit.status().arms]
        ['sale', 'gifts']
        """
        name = check_name("An arm's name", arm)
        self.add_arms({name: check_features(name, features)})

    def add_arms(self, arms: ArmsGiven) -> int:
        """`add_arm` for each name, or each name and its features. Returns how many were added.

        >>> import rotting
        >>> feed = rotting.Bandit({"i1": {"category": "shoes"}})
        >>> feed.add_arms({"i1": {"category": "boots"}, "i2": {"tags": ["wool", "new"]}})
        1
        """
        return self._store.run(self._name, arm_calls.add_arms, check_arms(arms))

    def pause_arm(self, arm: str) -> None:
        """Stop choosing an arm until it is resumed. It keeps what was learned of it.

        >>> import rotting
        >>> bandit = rotting.Bandit(["sale", "gifts"], policy="round-robin")
        >>> bandit.pause_arm("sale")
        >>> bandit.choose().arm
        'gifts'
        """
        self.pause_arms([arm])

    def pause_arms(self, arms: Iterable[str]) -> int:
        """`pause_arm` for each. If one is refused, none is changed. Returns how many changed.

        >>> import rotting
        >>> rotting.Bandit(["a", "b", "c"], policy="round-robin").pause_arms(["a", "b"])
        2
        """
        return self._set_arms(arms, "paused")

    def resume_arm(self, arm: str) -> None:
        """Choose a paused arm again.

        >>> import rotting
        >>> bandit = rotting.Bandit(["sale"], policy="round-robin")
        >>> bandit.pause_arm("sale")
        >>> bandit.resume_arm("sale")
        >>> bandit.choose().arm
        'sale'
        """
        self.resume_arms([arm])

    def resume_arms(self, arms: Iterable[str]) -> int:
        """`resume_arm` for each. If one is refused, none is changed. Returns how many changed.

        >>> import rotting
        >>> rotting.Bandit(["a", "b", "c"], policy="round-robin").resume_arms(["a", "b"])
        0
        """
        return self._set_arms(arms, "active")

    def retire_arm(self, arm: str) -> None:
        """Stop choosing an arm until `add_arm`. Its decisions can still be given their rewards.

        >>> import rotting
        >>> bandit = rotting.Bandit(["sale", "gifts"], policy="round-robin")
        >>> bandit.retire_arm("sale")
        >>> bandit.status().arms[0].state
        'retired'
        """
        self.retire_arms([arm])

    def retire_arms(self, arms: Iterable[str]) -> int:
        """`retire_arm` for each. If one is refused, none is changed. Returns how many changed.

        >>> import rotting
        >>> rotting.Bandit(["a", "b", "c"], policy="round-robin").retire_arms(["a", "b"])
        2
        """
        return self._set_arms(arms, "retired")

    def reset_arm(self, arm: str) -> None:
        """Treat an arm as new, as when its creative was replaced. Caps go on counting it.

        >>> import rotting
        >>> bandit = rotting.Bandit(["sale"], policy="round-robin")
        >>> _ = bandit.choose()
        >>> bandit.reset_arm("sale")
        >>> bandit.status().arms[0].pulls
        0
        """
        self._store.run(self._name, arm_calls.reset_arm, arm)

    def change_policy(self, policy: str | Policy) -> None:
        """Go on with another policy, which first learns from the latest 250,000 decisions.

        Caps, persons, the holdout, keys and waiting decisions stay as they are.

        >>> import rotting
        >>> bandit = rotting.Bandit(["sale", "gifts"], policy="round-robin")
        >>> bandit.change_policy("rotation")
        >>> bandit.status().policy
        'rotation'
        """
        self._store.change_policy(self._name, policy)

    def estimate(self, arm: str) -> Estimate | None:
        """The `mean` of the arm's next pull, its 95% `low` and `high`, and the `chance_of_wear`.

        None while the arm has too few rewards. A policy that keeps no estimate raises InputError.

        >>> import rotting
        >>> print(rotting.Bandit(["sale"]).estimate("sale"))
        None
        """
        return self._store.run(self._name, LockedBandit.estimate, arm)

    def status(self) -> Status:
        """The settings and counts, and each arm's state, pulls, rewards and what is known of it.

        >>> import rotting
        >>> rotting.Bandit(["sale"], policy="round-robin", wait=60).status().wait
        60.0
        """
        return self._store.call(self._name, LockedBandit.status)

    def lift(self) -> Lift:
        """What the policy earns over the holdout, with an interval that may be watched daily.

        >>> import rotting
        >>> print(rotting.Bandit(["sale"], policy="round-robin", holdout=0.05).lift())
        too early to tell, after 0 decisions in the holdout
        """
        return required_lift(self._name, self._store.call(self._name, LockedBandit.lift))

    def export(
        self,
        path: str | os.PathLike[str],
        *,
        since: Moment | None = None,
        until: Moment | None = None,
        skips: bool = False,
    ) -> int:
        """Write a stored bandit's decisions to a .csv or .parquet file, and return how many.

        Args:
            path: The file.
            since: Only decisions from this date or time on. One without a zone is in UTC.
            until: Only decisions before this one.
            skips: Whether to add a row for each skip, with the status "skipped" and no arm.

        >>> import rotting, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     with rotting.Bandit(["sale"], store=f"{folder}/bandits.db") as bandit:
        ...         _ = bandit.choose()
        ...         bandit.export(f"{folder}/log.csv", since="2026-01-01")
        1
        """
        from rotting._live.log.export import export  # Only this needs polars.

        period = check_period(since, until)
        return export(self._store.log(self._name), period, path, skips=skips)

    def backup(self, to: str | os.PathLike[str]) -> None:
        """Copy the whole store, with all its bandits, as it is now. Other calls go on meanwhile.

        Args:
            to: A new SQLite file, or the URL of an empty PostgreSQL database. It opens as a store.

        >>> import rotting, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     with rotting.Bandit(["sale"], store=f"{folder}/bandits.db") as bandit:
        ...         bandit.backup(f"{folder}/monday.db")
        """
        self._store.back_up(to)

    def forget(self, person: str | int) -> None:
        """Remove a person's doses and caps, and take them and their contexts out of the log.

        An opt-out stays, as the person's hash alone. To remove that too, call `opt_in` first.

        >>> import rotting
        >>> bandit = rotting.Bandit(["sale"], policy="rotation", caps=[rotting.Cap(1, days=7)])
        >>> _ = bandit.choose(person="u81")
        >>> bandit.forget("u81")
        >>> bandit.choose(person="u81").arm
        'sale'
        """
        self._store.forget(self._name, person)

    def prune(self, *, before: Moment) -> int:
        """Drop the log before a date or time, and the persons who have wholly recovered.

        Decisions that may still get a reward, or whose key is remembered, stay. So does all that
        was learned or counted.

        Returns:
            How many decisions left the log. A bandit in memory has no log.

        >>> import rotting
        >>> rotting.Bandit(["sale"], policy="round-robin").prune(before="2026-01-01")
        0
        """
        return self._store.prune(self._name, check_moment("before", before))

    def delete(self) -> None:
        """Remove the bandit from its store for good. Later calls raise `NotFoundError`.

        >>> import rotting
        >>> rotting.Bandit(["sale"], policy="round-robin").delete()
        """
        self._store.delete(self._name)

    def close(self) -> None:
        """Let go of the store's connections, unless other bandits use them. Calls connect again.

        >>> import rotting
        >>> rotting.Bandit(["sale"], policy="round-robin").close()
        """
        self._store.close()

    def _set_arms(self, arms: Iterable[str], state: ArmState) -> int:
        names = check_names(arms)
        return self._store.run(self._name, partial(arm_calls.set_arms, state=state), names)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Bandit {self._name!r} in {self._store.address}>"

    def __copy__(self) -> Self:
        return self

    def __reduce__(self) -> NoReturn:
        raise NotCopiedError(
            "A Bandit cannot be pickled or deep-copied, as the copy would decide alone. To "
            "keep one, or to share it between processes, give it a store, and open it in each "
            "with Bandit([], store=..., name=...)."
        )


def _batch(items: Iterable[Result]) -> list[Result]:
    """Listed before the bandit is locked: a generator may be slow, or call the bandit itself."""
    return check_list("The batch", items, LARGEST_BATCH)
