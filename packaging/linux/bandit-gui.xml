<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-bandit">
    <comment>Bandit experiment</comment>
    <sub-class-of type="text/plain"/>
    <icon name="bandit-gui"/>
    <glob pattern="*.bandit"/>
  </mime-type>
  <mime-type type="application/x-bandit-lesson">
    <comment>Bandit lesson</comment>
    <sub-class-of type="text/plain"/>
    <icon name="bandit-gui"/>
    <glob pattern="*.lesson"/>
  </mime-type>
</mime-info>
