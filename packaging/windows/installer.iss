; For Inno Setup 6.3 or later. packaging/build.py defines Version, App and Icon.

#define Program "{app}\Bandit Explorer.exe"

[Setup]
AppId=BanditExplorer
AppName=Bandit Explorer
AppVersion={#Version}
AppPublisher=The Bandit Explorer authors
DefaultDirName={autopf}\Bandit Explorer
DisableProgramGroupPage=yes
; For one user unless they choose otherwise: a lecture hall's computer gives no administrator's rights.
PrivilegesRequired=lowest
PrivilegesRequiredOverridesAllowed=dialog
ArchitecturesAllowed=x64compatible
ArchitecturesInstallIn64BitMode=x64compatible
MinVersion=10.0.17763
ChangesAssociations=yes
SetupIconFile={#Icon}
UninstallDisplayIcon={#Program}
WizardStyle=modern
SolidCompression=yes

[Tasks]
Name: desktopicon; Description: "{cm:CreateDesktopIcon}"; Flags: unchecked

[InstallDelete]
; An older version's libraries must not mix with these.
Type: filesandordirs; Name: "{app}\_internal"

[Files]
Source: "{#App}\*"; DestDir: "{app}"; Flags: recursesubdirs ignoreversion

[Icons]
Name: "{autoprograms}\Bandit Explorer"; Filename: "{#Program}"
Name: "{autodesktop}\Bandit Explorer"; Filename: "{#Program}"; Tasks: desktopicon

[Registry]
Root: HKA; Subkey: "Software\Classes\.bandit"; ValueType: string; ValueData: "BanditExplorer.Experiment"; Flags: uninsdeletevalue uninsdeletekeyifempty
Root: HKA; Subkey: "Software\Classes\BanditExplorer.Experiment"; ValueType: string; ValueData: "Bandit experiment"; Flags: uninsdeletekey
Root: HKA; Subkey: "Software\Classes\BanditExplorer.Experiment\DefaultIcon"; ValueType: string; ValueData: "{#Program},0"
Root: HKA; Subkey: "Software\Classes\BanditExplorer.Experiment\shell\open\command"; ValueType: string; ValueData: """{#Program}"" ""%1"""
Root: HKA; Subkey: "Software\Classes\.lesson"; ValueType: string; ValueData: "BanditExplorer.Lesson"; Flags: uninsdeletevalue uninsdeletekeyifempty
Root: HKA; Subkey: "Software\Classes\BanditExplorer.Lesson"; ValueType: string; ValueData: "Bandit lesson"; Flags: uninsdeletekey
Root: HKA; Subkey: "Software\Classes\BanditExplorer.Lesson\DefaultIcon"; ValueType: string; ValueData: "{#Program},0"
Root: HKA; Subkey: "Software\Classes\BanditExplorer.Lesson\shell\open\command"; ValueType: string; ValueData: """{#Program}"" ""%1"""

[Run]
Filename: "{#Program}"; Description: "{cm:LaunchProgram,Bandit Explorer}"; Flags: nowait postinstall skipifsilent
