"""Maven and Gradle, through the project's wrapper if it has one."""

import os
from collections.abc import Iterator

from loopdeck.core.verify.gates import Check, Gate
from loopdeck.core.verify.stacks.folder import Folder

_MAVEN = ("pom.xml",)
# A build of several projects may have only its settings at the top.
_GRADLE = ("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")

MARKERS = (*_MAVEN, *_GRADLE)
INPUTS = (*MARKERS, "mvnw", "gradlew")


def detect(root: Folder) -> Iterator[Check]:
    for markers, program, wrapper in ((_MAVEN, "mvn", "mvnw"), (_GRADLE, "gradle", "gradlew")):
        if marker := root.first(*markers):
            if root.first(wrapper):
                # A wrapper committed from Windows has no execute bit.
                runnable = os.access(root.path / wrapper, os.X_OK)
                program = f"./{wrapper}" if runnable else f"sh ./{wrapper}"
            yield Check(Gate.TESTS, f"{program} test", f"found {marker}")
