// The box for a rules file, with its lines numbered, and the manual of its fields.

import type { JSX } from "preact";
import { useLoad } from "../app/calls.js";
import { DialogButton } from "../app/Dialog.js";
import { Problem } from "../app/Problem.js";

const FEWEST_LINES = 8;

export const SAMPLE_RULES = `extends = "play-nine"
name = "ten-cards"
title = "Ten cards"

[grid]
rows = 2
columns = 5
`;

export function HouseRules(props: { toml: string; onInput: (toml: string) => void }): JSX.Element {
  const lines = Math.max(FEWEST_LINES, props.toml.split("\n").length);
  return (
    <div>
      <div class="actions spread">
        <label for="rules-file">Rules file</label>
        <DialogButton label="List of fields" title="The rules file">
          {() => <Manual />}
        </DialogButton>
      </div>
      <div class="editor">
        <pre aria-hidden="true">{Array.from({ length: lines }, (_, at) => at + 1).join("\n")}</pre>
        <textarea
          id="rules-file"
          rows={lines + 1}
          wrap="off"
          spellcheck={false}
          autocapitalize="off"
          value={props.toml}
          onInput={(event) => props.onInput(event.currentTarget.value)}
        />
      </div>
    </div>
  );
}

/** The server has docs/rules-file.md. Its part on the fields is headings, prose, tables and code. */
function Manual(): JSX.Element {
  const { value: text = "", error } = useLoad(async (signal) => {
    const response = await fetch("rules-file.txt", { signal });
    if (!response.ok) throw new Error("The server did not send the list. Try again.");
    return response.text();
  });
  const blocks = text
    .slice(text.indexOf("\n## "))
    .match(/^```[\s\S]*?^```|^\|.*|(^[^|`\n].*\n?|^`[^`].*\n?)+/gm);
  return (
    <div class="sheet stack">
      <Problem error={error} />
      {blocks?.map((block, index) => (
        <Block key={index} text={block.trim()} />
      ))}
    </div>
  );
}

function Block({ text }: { text: string }): JSX.Element | null {
  if (text.startsWith("```")) return <pre>{text.split("\n").slice(1, -1).join("\n")}</pre>;
  if (text.startsWith("#")) return <h3>{text.replace(/^#+ |`/g, "")}</h3>;
  if (!text.startsWith("|")) return <p>{inline(text)}</p>;
  if (/^[|-]+$/.test(text)) return null;
  return <p class="row">{inline(text.slice(2, -2).replaceAll(" | ", " · "))}</p>;
}

function inline(text: string): (JSX.Element | string)[] {
  const parts = text.replace(/\[([^\]]*)\]\([^)]*\)/g, "$1").split("`");
  return parts.map((part, at) =>
    at % 2 ? <code key={at}>{part}</code> : part.replaceAll("*", ""),
  );
}
