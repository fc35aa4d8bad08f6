; For NSIS 3. packaging/build.py defines VERSION, APP, ICON, KILOBYTES and OUTPUT.

!define NAME "Bandit Explorer"
!define PROGRAM "$INSTDIR\${NAME}.exe"
!define CLASSES "Software\Classes"
!define ENTRY "Software\Microsoft\Windows\CurrentVersion\Uninstall\BanditExplorer"

Name "${NAME}"
OutFile "${OUTPUT}"
; For one user: a lecture hall's computer gives no administrator's rights.
RequestExecutionLevel user
InstallDir "$LOCALAPPDATA\Programs\${NAME}"
InstallDirRegKey HKCU "${ENTRY}" InstallLocation
ManifestDPIAware true
SetCompressor /SOLID lzma
BrandingText "${NAME} ${VERSION}"

!include LogicLib.nsh
!include MUI2.nsh
!include WinVer.nsh
!include x64.nsh

!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
!define MUI_FINISHPAGE_RUN "${PROGRAM}"
!define MUI_FINISHPAGE_SHOWREADME
!define MUI_FINISHPAGE_SHOWREADME_TEXT "Put a shortcut on the desktop"
!define MUI_FINISHPAGE_SHOWREADME_NOTCHECKED
!define MUI_FINISHPAGE_SHOWREADME_FUNCTION DesktopShortcut
!define MUI_PAGE_CUSTOMFUNCTION_LEAVE RequireWritable
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; A program that runs cannot be opened for writing.
!macro WaitUntilClosed FILE
  ${DoWhile} ${FileExists} "${FILE}"
    ClearErrors
    FileOpen $0 "${FILE}" a
    ${IfNot} ${Errors}
      FileClose $0
      ${Break}
    ${EndIf}
    ${If} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "Close ${NAME} first." /SD IDCANCEL IDCANCEL`
      SetErrorLevel 2
      Abort "${NAME} is still open. Nothing was changed."
    ${EndIf}
  ${Loop}
!macroend

; Only our own files, since the folder may be one that holds others. Old libraries must not mix with new.
!macro RemoveProgram
  !insertmacro WaitUntilClosed "${PROGRAM}"
  !insertmacro WaitUntilClosed "$INSTDIR\bandit-gui.exe"
  ${If} ${FileExists} "$INSTDIR\_internal\bandit_gui\*.*"
    RMDir /r "$INSTDIR\_internal"
  ${EndIf}
  Delete "${PROGRAM}"
  Delete "$INSTDIR\bandit-gui.exe"
!macroend

!macro AddFileType ENDING KIND TITLE
  WriteRegStr HKCU "${CLASSES}\${ENDING}" "" "BanditExplorer.${KIND}"
  WriteRegStr HKCU "${CLASSES}\BanditExplorer.${KIND}" "" "${TITLE}"
  WriteRegStr HKCU "${CLASSES}\BanditExplorer.${KIND}\DefaultIcon" "" "${PROGRAM},0"
  WriteRegStr HKCU "${CLASSES}\BanditExplorer.${KIND}\shell\open\command" "" '"${PROGRAM}" "%1"'
!macroend

!macro RemoveFileType ENDING KIND
  DeleteRegKey HKCU "${CLASSES}\BanditExplorer.${KIND}"
  ReadRegStr $0 HKCU "${CLASSES}\${ENDING}" ""
  ${If} $0 == "BanditExplorer.${KIND}"  ; another program may have taken the ending since
    DeleteRegValue HKCU "${CLASSES}\${ENDING}" ""
    DeleteRegKey /ifempty HKCU "${CLASSES}\${ENDING}"
  ${EndIf}
!macroend

!macro AnnounceFileTypes
  System::Call "shell32::SHChangeNotify(i 0x08000000, i 0, p 0, p 0)"
!macroend

Function .onInit
  ${IfNot} ${AtLeastWin10}
  ${OrIf} ${IsNativeIA32}
    MessageBox MB_ICONSTOP "${NAME} needs 64-bit Windows 10 or later." /SD IDOK
    Abort
  ${EndIf}
FunctionEnd

; Or there would be an error for each of a thousand files.
Function RequireWritable
  ClearErrors
  CreateDirectory "$INSTDIR"
  GetTempFileName $0 "$INSTDIR"
  ${If} ${Errors}
    MessageBox MB_ICONEXCLAMATION "You have no right to write in $INSTDIR. Choose a folder of your own." /SD IDOK
    Abort
  ${EndIf}
  Delete $0
FunctionEnd

Function DesktopShortcut
  CreateShortcut /NoWorkingDir "$DESKTOP\${NAME}.lnk" "${PROGRAM}"
FunctionEnd

Section
  Call RequireWritable  ; a silent run has no pages
  !insertmacro RemoveProgram
  SetOutPath "$INSTDIR"
  File /r "${APP}\*"
  WriteUninstaller "$INSTDIR\Uninstall.exe"
  CreateShortcut /NoWorkingDir "$SMPROGRAMS\${NAME}.lnk" "${PROGRAM}"
  !insertmacro AddFileType .bandit Experiment "Bandit experiment"
  !insertmacro AddFileType .lesson Lesson "Bandit lesson"
  !insertmacro AnnounceFileTypes
  WriteRegStr HKCU "${ENTRY}" DisplayName "${NAME}"
  WriteRegStr HKCU "${ENTRY}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${ENTRY}" DisplayIcon "${PROGRAM}"
  WriteRegStr HKCU "${ENTRY}" Publisher "The ${NAME} authors"
  WriteRegStr HKCU "${ENTRY}" InstallLocation "$INSTDIR"
  WriteRegStr HKCU "${ENTRY}" UninstallString '"$INSTDIR\Uninstall.exe"'
  WriteRegStr HKCU "${ENTRY}" QuietUninstallString '"$INSTDIR\Uninstall.exe" /S'
  WriteRegDWORD HKCU "${ENTRY}" EstimatedSize ${KILOBYTES}
  WriteRegDWORD HKCU "${ENTRY}" NoModify 1
  WriteRegDWORD HKCU "${ENTRY}" NoRepair 1
SectionEnd

; Preferences and recovered drafts stay: they may hold the only copy of someone's work.
Section Uninstall
  !insertmacro RemoveProgram
  Delete "$INSTDIR\Uninstall.exe"
  RMDir "$INSTDIR"
  Delete "$SMPROGRAMS\${NAME}.lnk"
  Delete "$DESKTOP\${NAME}.lnk"
  !insertmacro RemoveFileType .bandit Experiment
  !insertmacro RemoveFileType .lesson Lesson
  !insertmacro AnnounceFileTypes
  DeleteRegKey HKCU "${ENTRY}"
SectionEnd
