"""`pyinstaller packaging/bandit-gui.spec` freezes the app into the folder dist/bandit-gui."""

import sys
from pathlib import Path

from PyInstaller.building.api import COLLECT, EXE, PYZ
from PyInstaller.building.build_main import Analysis
from PyInstaller.building.osx import BUNDLE
from PyInstaller.config import CONF
from PyInstaller.utils.hooks import collect_data_files

HERE, WORK = Path(CONF["specpath"]), Path(CONF["workpath"])
sys.path[:0] = [str(HERE), str(HERE.parent)]

import contents  # noqa: E402
import icons  # noqa: E402
from notices import notices  # noqa: E402

from bandit_gui import __version__  # noqa: E402

NAME, IDENTIFIER = "Bandit Explorer", "org.bandit-explorer"
FILE_TYPES = {"experiment": "bandit", "lesson": "lesson"}  # with their endings

found = Analysis(
    [str(HERE / "entry.py")],
    pathex=[str(contents.ROOT)],
    hiddenimports=contents.hidden_imports(),
    excludes=contents.excluded_modules(),
    datas=[
        *contents.resources(),
        *(
            file
            for name in ("ziamath", "ziafont", "latex2mathml")
            for file in collect_data_files(name)
        ),
    ],
    module_collection_mode={"bandit_gui": "pyz+py"},  # the debugger shows the built-ins' lines
)
files = contents.without_unused_qt(found.binaries + found.datas)
scripts = found.scripts
if sys.platform == "linux":
    files = contents.trimmed_for_linux(files, WORK / "stripped")
    # This hook loads Qt into every command and worker. Qt finds its plugins without it.
    scripts = [script for script in scripts if script[0] != "pyi_rth_pyside6"]

bundled = (source for _, source, kind in [*files, *scripts, *found.pure] if kind != "SYMLINK")
(WORK / "notices.txt").write_text(notices(bundled), "utf-8")
files.append(("bandit_gui/resources/notices.txt", str(WORK / "notices.txt"), "DATA"))

modules = PYZ(found.pure)


def executable(name, **options):
    return EXE(modules, scripts, exclude_binaries=True, name=name, upx=False, **options)


if sys.platform == "win32":  # where a program either always has a console or never
    icon = icons.windows_icon(WORK)
    programs = [executable(NAME, console=False, icon=icon), executable("bandit-gui", icon=icon)]
else:
    programs = [executable("bandit-gui", console=sys.platform != "darwin")]
folder = COLLECT(*programs, files, name="bandit-gui", upx=False)

if sys.platform == "darwin":
    # Files dropped on the app reach it as Qt's FileOpen events.
    BUNDLE(
        folder,
        name=f"{NAME}.app",
        icon=icons.macos_icon(WORK),
        bundle_identifier=f"{IDENTIFIER}.app",
        version=__version__,
        info_plist={
            "LSApplicationCategoryType": "public.app-category.education",
            "LSMinimumSystemVersion": "14.4",  # that of the Qt in constraints.txt
            "NSPrincipalClass": "NSApplication",
            "UTExportedTypeDeclarations": [
                {
                    "UTTypeIdentifier": f"{IDENTIFIER}.{kind}",
                    "UTTypeDescription": f"Bandit {kind}",
                    "UTTypeConformsTo": ["public.plain-text"],
                    "UTTypeTagSpecification": {"public.filename-extension": [ending]},
                }
                for kind, ending in FILE_TYPES.items()
            ],
            "CFBundleDocumentTypes": [
                *(
                    {
                        "CFBundleTypeName": f"Bandit {kind}",
                        "CFBundleTypeRole": "Editor" if kind == "experiment" else "Viewer",
                        "LSHandlerRank": "Owner",
                        "LSItemContentTypes": [f"{IDENTIFIER}.{kind}"],
                    }
                    for kind in FILE_TYPES
                ),
                {
                    "CFBundleTypeName": "Table of rewards",
                    "CFBundleTypeRole": "Viewer",
                    "LSHandlerRank": "None",  # accepts drops, and never becomes their default app
                    "LSItemContentTypes": [
                        "public.delimited-values-text",
                        "org.openxmlformats.spreadsheetml.sheet",
                    ],
                },
            ],
        },
    )
