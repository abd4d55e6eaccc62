"""A function that runs the fastest of its variants."""

from __future__ import annotations

import itertools
import logging
import os
import threading
import warnings
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from hotjit import _core
from hotjit._autotune.contest import Capturing, Contest, Entrant
from hotjit._autotune.report import Trial, Trials, spell_config
from hotjit._autotune.situation import code_of, plain, tensor_kinds
from hotjit._loaded import Loaded
from hotjit._module import Kernel, callable_of, check_launch, configure_launch
from hotjit._signatures import keyword_for
from hotjit._templates import name_instantiation, spell_number

Config = dict[str, Any]
Arguments = dict[str, Any]
# Calls the user's `key` or `launch`.
Ask = Callable[[Callable[[Any], Any], Arguments], Any]
Situation = tuple[tuple[tuple[str, str], ...], tuple[tuple[str, Hashable], ...]]

# Each variant is a library, and a process can load about 21,000.
_MOST_VARIANTS = 4096


def autotune(
    function: Callable[..., Any],
    configs: Mapping[str, Iterable[Any]] | Iterable[Mapping[str, Any]],
    key: str | Iterable[str] | Callable[[Arguments], Any] = (),
    launch: Callable[[Arguments], Any] | None = None,
    *,
    writes: Iterable[Any] | Callable[[Arguments], Iterable[Any]] | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    progress: bool = True,
) -> Tuned:
    """Return a function that times `function`'s variants at its first call, and runs the fastest.

    Args:
        function: A module's function, kernel or template.
        configs: The values of each template parameter or macro, or a list of their combinations.
        key: The arguments whose values call for a choice of their own, as each dtype and device
            does. A tensor counts by its shape. Or a function of the dict that `launch` gets.
        launch: For a kernel. It gets a dict of the arguments and the config, and returns
            `(grid, block[, shared_bytes])`, or a dict of `Kernel.configure`'s arguments.
        writes: The tensors that the call writes through an address or a `CUtensorMap`, or a
            function of the arguments that gives them. They are restored and compared too.
        rtol, atol: How far the variants' results may differ. The defaults suit each dtype.
        progress: Draw a bar on stderr while the variants build, if that is a terminal.
    """
    return Tuned(function, _expand(configs), key, launch, writes, rtol, atol, progress)


def _expand(configs: Any) -> list[Config]:
    if isinstance(configs, Mapping):
        for name, values in configs.items():
            if isinstance(values, (str, bytes)) or not isinstance(values, Iterable):
                raise TypeError(f"configs: expected a list of values for {name!r}, got {values!r}")
        names, lists = configs.keys(), configs.values()
        configs = (dict(zip(names, each, strict=True)) for each in itertools.product(*lists))
    listed = list(itertools.islice(configs, _MOST_VARIANTS + 1))
    if not all(isinstance(config, Mapping) for config in listed):
        raise TypeError("configs must be a dict of lists, or a list of dicts")
    if not 0 < len(listed) <= _MOST_VARIANTS:
        got = "more" if listed else "none"
        raise ValueError(f"configs must give from 1 to {_MOST_VARIANTS} variants, got {got}")
    return [dict(config) for config in listed]


def _spell_macro(name: object, value: object) -> str:
    if not (isinstance(name, str) and name.isidentifier()):
        raise ValueError(f"configs: {name!r} is not the name of a template parameter or a macro")
    # `true` would not be true in a C source's #if.
    text = (
        value if isinstance(value, str) else spell_number(+value if type(value) is bool else value)
    )
    if text is None:
        raise TypeError(f"configs: the macro {name} takes numbers and C++ text, got {value!r}")
    return f"{name}={text}"


def ask_directly(function: Callable[[Any], Any], arguments: Arguments) -> Any:
    return function(arguments)


@dataclass
class _Variant:
    config: Config
    template_arguments: Config
    macros: list[str]
    function: Any = None  # made at its first call: a Kernel, or a built-in function


class Tuned:
    """What `autotune` returns. It is called as the function itself is.

    Attributes:
        best: The config of the latest call, or None before the first.
        trials: What this process has timed: `config`, `seconds`, and `error` if it was dropped.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        configs: list[Config],
        key: str | Iterable[str] | Callable[[Arguments], Any],
        launch: Callable[[Arguments], Any] | None,
        writes: Iterable[Any] | Callable[[Arguments], Iterable[Any]] | None,
        rtol: float | None,
        atol: float | None,
        progress: bool,
    ) -> None:
        core = callable_of(function)
        if core is None:
            raise TypeError(f"autotune takes a function or a kernel of a module, got {function!r}")
        check_launch(core.name, core.is_kernel, launch)
        self._key = key if callable(key) else [key] if isinstance(key, str) else list(key)
        if _core.describe_tensor(writes):
            writes = [writes]
        self._writes = writes if writes is None or callable(writes) else list(writes)
        self._recipe = function, configs, self._key, launch, self._writes, rtol, atol, progress
        self._launch, self._tolerances, self._progress = launch, (rtol, atol), bool(progress)
        self._loaded: Loaded = core.module
        self.__name__ = core.name
        self.__doc__ = function.__doc__

        self._template = template = self._loaded.template(core.name)
        if template is None:
            parameters = self._loaded.core.instantiate(core.name, []).export.parameters
        else:
            parameters = template.arguments
        self._names = [keyword_for(name) for name, _ in parameters]
        self._template_names = (
            {keyword_for(p.name) for p in template.parameters} if template else set()
        )
        self._defaults = self._loaded.defaults(core.name)
        self._tuned_names = {name for config in configs for name in config}
        stem = self._loaded.template(core.name.partition("<")[0])
        if stem and not template and self._tuned_names & {each.name for each in stem.parameters}:
            raise ValueError(f"configs: {core.name} has all its arguments; tune {stem.name} itself")
        for name in self._tuned_names.intersection(self._names):
            raise ValueError(f"configs: '{name}' is an argument; make it a template parameter")
        for name in () if callable(self._key) else self._key:
            if name not in self._names and name not in self._template_names - self._tuned_names:
                raise ValueError(f"key: {core.name}() has no argument {name!r}")

        self._variants = [self._make_variant(config) for config in configs]
        self._chosen: dict[Hashable, _Variant] = {}
        self._turns: dict[tuple[int, Situation], threading.RLock] = {}
        self.best: Config | None = None
        self.trials = Trials()

    def _make_variant(self, config: Config) -> _Variant:
        own = {name: value for name, value in config.items() if name in self._template_names}
        macros = [_spell_macro(name, value) for name, value in config.items() if name not in own]
        return _Variant(config, own, sorted(macros))

    def _situation_of(self, named: Arguments, kwargs: Arguments, ask: Ask) -> Situation:
        if callable(self._key):
            key = [("key", plain(ask(self._key, named)))]
        else:
            key = [(name, plain(named.get(name))) for name in self._key]
        if kwargs:
            for name in self._tuned_names.intersection(kwargs):
                raise TypeError(f"{self.__name__}(): '{name}' is tuned, and cannot be passed")
            key += [
                (name, plain(kwargs[name])) for name in sorted(self._template_names & {*kwargs})
            ]
        return tuple(tensor_kinds(map(named.get, self._names))), tuple(key)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        named = self._defaults | dict(zip(self._names, args, strict=False)) | kwargs
        situation = self._situation_of(named, kwargs, ask_directly)
        variant = self._chosen.get(situation) or self._choose(situation, args, kwargs, named)
        self.best = dict(variant.config)
        if variant.function is None:
            core = self._loaded.find(self.__name__, variant.macros)
            variant.function = Kernel(core) if core.is_kernel else core.builtin()
        return self._configure(variant.function, variant, named)(
            *args, **kwargs, **variant.template_arguments
        )

    def _settle(
        self, kwargs: Arguments, ask: Ask, get_real: Callable[[], Arguments] | None
    ) -> tuple[str, list[str], Any, bool]:
        """For an operator: return a call's function, macros and launch, and whether they will last.

        The tensors may be placeholders. `get_real` gives the arguments to tune with, if it can.
        """
        named = self._defaults | kwargs
        situation = self._situation_of(named, kwargs, ask)
        variant = self._chosen.get(situation)
        if variant is None:
            real = get_real() if get_real else kwargs
            variant = self._choose(situation, (), real, named | real, can_run=bool(get_real))
        self.best = dict(variant.config)
        launch = self._launch and ask(self._launch, named | variant.config)
        return self._name_of(variant, (), kwargs), variant.macros, launch, situation in self._chosen

    def _first_that_builds(self, kwargs: Arguments) -> tuple[str, list[str]]:
        """For an operator, which must know its results' shapes before any variant has run."""
        wanted = [(self._name_of(each, (), kwargs), each.macros) for each in self._variants]
        build = self._loaded.core.build_variants
        return next((each for each in wanted if build([each], False) == [None]), wanted[0])

    def _configure(self, function: Any, variant: _Variant, named: Arguments) -> Any:
        if self._launch is None:
            return function
        return configure_launch(function, self._launch(named | variant.config))

    def _name_of(self, variant: _Variant, args: Sequence[Any], kwargs: Arguments) -> str:
        if self._template is None:
            return self.__name__
        return name_instantiation(self._template, args, kwargs | variant.template_arguments)

    def _choose(
        self,
        situation: Situation,
        args: tuple[Any, ...],
        kwargs: Arguments,
        named: Arguments,
        can_run: bool = True,
    ) -> _Variant:
        """Threads take turns, or one's trials would undo another's writes and spoil its times."""
        # A forked child must not wait for a thread of its parent's.
        with self._turns.setdefault((os.getpid(), situation), threading.RLock()):
            known = self._chosen.get(situation)
            return known or self._tune(situation, args, kwargs, named, can_run)

    def _tune(
        self,
        situation: Situation,
        args: tuple[Any, ...],
        kwargs: Arguments,
        named: Arguments,
        can_run: bool,
    ) -> _Variant:
        """Remember the choice, if it holds for later calls."""
        core = self._loaded.core
        kinds, key = situation
        wanted = [(self._name_of(each, args, kwargs), each.macros) for each in self._variants]
        dtypes = [dtype for dtype, _ in kinds]
        devices = {device for _, device in kinds} or {_core.current_gpu(), "cpu"}
        models = sorted(set(map(_core.describe_model, devices)))
        question = repr((wanted, models, dtypes, key, self._tolerances, code_of(self._launch)))
        stored = core.find_choice(question)
        for index, variant in enumerate(self._variants):
            if stored == str(index):
                return self._chosen.setdefault(situation, variant)

        label = ", ".join([*dict.fromkeys(dtypes), *(f"{name}={value}" for name, value in key)])
        passed = {name: kwargs[name] for name in kwargs.keys() - self._template_names}
        entrants = []
        errors = core.build_variants(wanted, self._progress)
        for variant, (name, _), error in zip(self._variants, wanted, errors, strict=True):
            entrant = Entrant(Trial(dict(variant.config), label), lambda rehearsal: None)
            entrants.append(entrant)
            if error is not None:
                entrant.drop(error)
            else:
                # A refusal to copy a variable is raised, since it would only favour the first.
                function = self._loaded.function(name, variant.macros)
                entrant.run = partial(self._rehearse, function, variant, args, passed, named)
        if not can_run and not all(entrant.failure for entrant in entrants):
            return self._settle_for_first(entrants, "while it is traced")
        writes = list(self._writes(named)) if callable(self._writes) else self._writes
        try:
            Contest(self.__name__, *self._tolerances, writes).hold(entrants)
        except Capturing:
            return self._settle_for_first(entrants, "during a graph capture")
        finally:
            self.trials += [
                each.trial for each in entrants if each.failure or each.trial.seconds is not None
            ]
        index = self._judge(entrants)
        core.keep_choice(question, str(index))
        return self._chosen.setdefault(situation, self._variants[index])

    def _rehearse(
        self,
        function: _core.Function,
        variant: _Variant,
        args: tuple[Any, ...],
        kwargs: Arguments,
        named: Arguments,
        rehearsal: _core.Rehearsal,
    ) -> object:
        launcher = self._configure(Kernel(function), variant, named) if self._launch else None
        return rehearsal.run(function, launcher, args, kwargs)

    def _settle_for_first(self, entrants: list[Entrant], when: str) -> _Variant:
        variant = next(v for v, e in zip(self._variants, entrants, strict=True) if not e.failure)
        warnings.warn(
            f"{self.__name__}() cannot be tuned {when}, so the graph gets "
            f"{spell_config(variant.config)}, untimed and unchecked. Call it once beforehand",
            RuntimeWarning,
            stacklevel=5,
        )
        entrants.clear()
        return variant

    def _judge(self, entrants: list[Entrant]) -> int:
        """Return the winner's index, and report those that were dropped."""
        failures = [entrant.failure for entrant in entrants if entrant.failure]
        if len(failures) == len(entrants):
            # Then the fault is most likely the call's, such as a wrong argument.
            if len({type(failure) for failure in failures}) == 1:
                raise failures[0]
            table = Trials(entrant.trial for entrant in entrants)
            raise RuntimeError(f"no variant of {self.__name__}() works:\n{table}") from failures[0]
        for trial in (entrant.trial for entrant in entrants if entrant.failure):
            logging.getLogger("hotjit").warning(
                "autotune dropped %s() with %s: %s",
                self.__name__,
                spell_config(trial.config),
                trial.error.partition("\n")[0],
            )
        return min((e.trial.seconds, i) for i, e in enumerate(entrants) if not e.failure)[1]

    def __reduce__(self) -> tuple[Any, ...]:
        return Tuned, self._recipe

    def __repr__(self) -> str:
        return f"<hotjit tuned {self.__name__}: {len(self._variants)} variants>"
