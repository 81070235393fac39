// Opens the server's rules sheet for a game.

import type { Rules } from "backnine";
import type { JSX } from "preact";
import { useLoad } from "../app/calls.js";
import { DialogButton } from "../app/Dialog.js";
import { Problem } from "../app/Problem.js";
import { client } from "../app/server.js";

export function RulesButton({ rules, label }: { rules: Rules; label: string }): JSX.Element {
  return (
    <DialogButton label={label} title="How to play">
      {() => <Sheet rules={rules} />}
    </DialogButton>
  );
}

function Sheet({ rules }: { rules: Rules }): JSX.Element {
  const { value, error } = useLoad((signal) => client().getRules(rules, { signal }));
  return (
    <>
      <Problem error={error} />
      <div class="sheet stack">{value && reflow(value.sheet)}</div>
    </>
  );
}

/** Undoes a terminal's layout: headings at the margin, prose and lists indented, tables more so. */
function reflow(sheet: string): JSX.Element[] {
  const blocks = sheet.match(/^ {2}- .*(\n {4}.*)*|(^ {4}.*\n?)+|(^ {2}[^ -].*\n?)+|^.+/gm) ?? [];
  return blocks.map((block, index) => {
    if (block.startsWith("    ")) return <pre key={index}>{block.trimEnd()}</pre>;
    const heading = !block.startsWith(" ") && (index === 0 || sheet.includes(`\n\n${block}\n`));
    return heading ? <h3 key={index}>{block}</h3> : <p key={index}>{block}</p>;
  });
}
