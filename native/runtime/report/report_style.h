// The start of the HTML report. Its policy forbids scripts and requests, whatever the page may come to hold.
#pragma once

#include <string_view>

namespace sunda {

inline constexpr std::string_view kReportHead = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Sunda report</title>
<style>
:root { color-scheme: light dark; --page: #fff; --ink: #1d2329; --faint: #5c6670; --rule: #dde1e5; --panel: #f5f7f8;
        --good: #d7f2e6; --warn: #fdefcd }
@media (prefers-color-scheme: dark) {
  :root { --page: #15191d; --ink: #e3e7ea; --faint: #9aa4ad; --rule: #313940; --panel: #1e242a; --good: #17432f; --warn: #463a17 }
}
body { font: 15px/1.45 system-ui, sans-serif; font-variant-numeric: tabular-nums; color: var(--ink); background: var(--page);
       max-width: 68rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h1 { font-size: 1.5rem; margin: 0 0 1rem }
h3 { font-size: .95rem; margin: 1.1rem 0 .3rem }
p { margin: .4rem 0 }
bdi.code { font: .9em ui-monospace, monospace }
.faint, th, dt, .heads { color: var(--faint); font-size: .87rem; font-weight: normal }
.tiles { display: grid; grid-template-columns: repeat(auto-fit, minmax(9rem, 1fr)); gap: .6rem; margin: 1rem 0 }
.tiles div { background: var(--panel); border-radius: .4rem; padding: .6rem .8rem }
dd { margin: 0; font-size: 1.35rem; font-weight: 600 }
details { border-top: 1px solid var(--rule) }
summary, .heads { display: grid; grid-template-columns: minmax(0, 5fr) minmax(0, 3fr) 5rem 5.5rem minmax(0, 4fr);
                  gap: .1rem 1rem; align-items: center; padding: .4rem .3rem .4rem 1.4rem; position: relative }
summary { cursor: pointer; list-style: none }
summary:hover { background: var(--panel) }
summary::before { content: "\25B8"; position: absolute; left: .3rem; top: .4rem; color: var(--faint) }
[open] > summary::before { content: "\25BE" }
[open] > summary { font-weight: 600 }
.why { grid-column: 1 / -1; white-space: nowrap; overflow: hidden; text-overflow: ellipsis }
[open] .why, [open] .glance { display: none }
.body { padding: 0 .3rem 1.2rem 1.4rem }
.number { text-align: right; white-space: nowrap }
.tag { display: inline-block; font-size: .82rem; font-weight: normal; padding: 0 .45rem; border-radius: .6rem; background: var(--panel) }
.device { background: var(--good) }
.declined { background: var(--warn) }
div.declined { border-radius: .4rem; padding: .2rem .8rem; margin: .5rem 0 }
.bar { display: flex; height: .8rem; min-width: 2px; border-radius: 2px; overflow: hidden }
.body .bar { margin-top: .7rem }
.legend { display: flex; flex-wrap: wrap; gap: 0 1rem; font-size: .87rem }
.legend i { display: inline-block; width: .7rem; height: .7rem; margin-right: .35rem; border-radius: 2px }
table { border-collapse: collapse }
th, td { text-align: left; vertical-align: baseline; padding: .1rem 1.2rem .1rem 0 }
td .code { display: inline-block; min-width: 7.5rem; vertical-align: top; padding-top: .15em }
th, .word { overflow-wrap: normal }
th:last-child, td:last-child { padding-right: 0 }
footer { border-top: 1px solid var(--rule); padding-top: .8rem }
.compile { background: #999 } .walk { background: #56b4e9 } .copy { background: #0072b2 } .kernel { background: #009e73 }
.commit { background: #cc79a7 } .resume { background: #d55e00 } .JVM { background: #e69f00 }
@media (max-width: 44rem) {
  summary, .heads { grid-template-columns: minmax(0, 1fr) 4.5rem 5rem }
  summary > :first-child, .glance { grid-column: 1 / -1 }
  .heads > :first-child, .heads > :last-child { display: none }
  th, td { padding-right: .6rem }
  table { font-size: .87rem }
}
</style>
<h1>Sunda report</h1>
)";

}  // namespace sunda
