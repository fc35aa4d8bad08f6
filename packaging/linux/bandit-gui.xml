<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-bandit">
    <comment>Bandit experiment</comment>
    <sub-class-of type="text/plain"/>
    <icon name="bandit-gui"/>
    <glob pattern="*.bandit"/>
  </mime-type>
</mime-info>
