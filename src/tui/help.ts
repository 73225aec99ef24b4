export const HELP = `Everywhere
  1 2 3, Tab   projects, runs, inbox
  j k, ↓ ↑     move or scroll
  PgDn PgUp    a page
  g G          first, last
  r            refresh
  Esc          back, or cancel
  q, Ctrl-C    quit; all work goes on

Projects
  s            start, and attach
  a            attach; Ctrl-b d returns
  Del          stop
  n            new project
  F2           rename

Runs and the inbox
  Enter        open the run or the item
  s            steer
  a            approve
  x            reject
  c            resume, or answer
  Del          abandon
  /            find runs
  o            open an item's run
  l            an open run's log`;
