name: Test and build

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: bash .ci/run

  downloads:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The app needs a glibc as new as its builder's, so build on the oldest that Qt allows.
          - os: ubuntu-22.04
          - os: windows-latest
          - os: macos-latest
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - name: Keep line ends as they are
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: python start.py test
      - if: runner.os == 'Windows'
        run: choco install innosetup --no-progress
      - run: python start.py build

      - name: Install the .deb and smoke-test it
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y xvfb xdotool ./dist/*.deb
          xvfb-run -a build/venv/bin/python packaging/smoke_test.py /usr/lib/bandit-gui/bandit-gui

      - name: Run the installer and smoke-test the result
        if: runner.os == 'Windows'
        shell: pwsh
        run: |
          $folder = "$env:RUNNER_TEMP\app"
          $setup = (Get-Item dist\*-setup.exe).FullName
          Start-Process -Wait $setup "/VERYSILENT /SUPPRESSMSGBOXES /CURRENTUSER /DIR=$folder"
          Get-Item -ErrorAction Stop HKCU:\Software\Classes\.bandit
          build\venv\Scripts\python.exe packaging\smoke_test.py "$folder\bandit-gui.exe"
          if ($LASTEXITCODE) { exit $LASTEXITCODE }
          build\venv\Scripts\python.exe packaging\smoke_test.py "$folder\Bandit Explorer.exe" --only window

      - name: Open the disk image and smoke-test its app
        if: runner.os == 'macOS'
        run: |
          hdiutil attach -nobrowse -mountpoint "$RUNNER_TEMP/image" dist/*.dmg
          app="$RUNNER_TEMP/image/Bandit Explorer.app"
          codesign --verify --deep "$app"
          build/venv/bin/python packaging/smoke_test.py "$app/Contents/MacOS/bandit-gui"

      - uses: actions/upload-artifact@v4
        with:
          name: bandit-explorer-${{ runner.os }}
          path: dist/bandit-explorer-*
          if-no-files-found: error
          compression-level: 0
