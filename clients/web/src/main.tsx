// Shows the page that the address names.

import { type JSX, render } from "preact";
import { ignoreDoubleTaps } from "./app/doubleTaps.js";
import { acceptDroppedLogs } from "./app/logFile.js";
import { watchForOutages } from "./app/outage.js";
import { useRoute } from "./app/route.js";
import { Lobby } from "./lobby/Lobby.js";
import { ReplayPage } from "./replay/ReplayPage.js";
import { TablePage } from "./table/TablePage.js";

function App(): JSX.Element {
  const { route, visit } = useRoute();
  switch (route.page) {
    case "match":
      return <TablePage key={visit} route={route} />;
    case "replay":
      return <ReplayPage key={visit} route={route} />;
    case "lobby":
      return <Lobby key={visit} />;
  }
}

ignoreDoubleTaps();
acceptDroppedLogs();
watchForOutages();
render(<App />, document.getElementById("app") ?? document.body);
