// Opens the server's rules sheet for a game.

import type { Rules } from "backnine";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { useLoad } from "../app/calls.js";
import { Dialog } from "../app/Dialog.js";
import { Problem } from "../app/Page.js";
import { client } from "../app/server.js";

export function RulesButton({ rules, label }: { rules: Rules; label: string }): JSX.Element {
  const [open, setOpen] = useState(false);
  return (
    <>
      <button type="button" class="link" onClick={() => setOpen(true)}>
        {label}
      </button>
      {open && <Sheet rules={rules} onClose={() => setOpen(false)} />}
    </>
  );
}

function Sheet({ rules, onClose }: { rules: Rules; onClose: () => void }): JSX.Element {
  const { value, error } = useLoad((signal) => client("").getRules(rules, { signal }));
  return (
    <Dialog title="How to play" onClose={onClose}>
      <Problem error={error} />
      <div class="sheet stack">{value && reflow(value.sheet)}</div>
    </Dialog>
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
