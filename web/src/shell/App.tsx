import "./shell.css";

import { Compass } from "lucide-react";
import { useLayoutEffect } from "react";
import { Link, Redirect, Route, Switch, useLocation } from "wouter";

import { useLiveUpdates } from "../api/live";
import { DagList } from "../dags/DagList";
import { Login } from "../session/Login";
import { useTheme } from "../session/preferences";
import { mayQuery, type User, useUser } from "../session/user";
import { lazy, Empty, Loaded } from "../ui";
import { Boundary } from "./Boundary";
import { TopBar } from "./TopBar";

const DagPage = lazy(() => import("../dag/DagPage").then((m) => m.DagPage));
const TablesPage = lazy(() => import("../tables/TablesPage").then((m) => m.TablesPage));
const QueryPage = lazy(() => import("../query/QueryPage").then((m) => m.QueryPage));
const AdminPage = lazy(() => import("../admin/AdminPage").then((m) => m.AdminPage));

const dagPaths = /^\/dags\/(?<dag>[^/]+)(?:\/runs\/(?<run>[^/]+))?(?:\/(?<tab>[^/]+))?\/?$/;

export function App() {
  const [theme] = useTheme();
  useLayoutEffect(() => void (document.documentElement.dataset.theme = theme), [theme]);
  return <Loaded query={useUser()}>{(user) => (user ? <Shell user={user} /> : <Login />)}</Loaded>;
}

function Shell({ user }: { user: User }) {
  const { lost } = useLiveUpdates();
  const [location] = useLocation();
  return (
    <div className="shell">
      <TopBar user={user} lost={lost} />
      <main>
        <Boundary place={location}>
          <Switch>
            <Route path="/" component={DagList} />
            <Route<{ dag: string; run?: string; tab?: string }> path={dagPaths}>
              {({ dag, run, tab }) => (
                <DagPage key={dag} dagId={dag} runId={run && decodeURIComponent(run)} tab={tab} />
              )}
            </Route>
            <Route path="/tables" component={TablesPage} />
            <Route path="/assets">{() => <Redirect to={`/tables${window.location.search}`} replace />}</Route>
            {mayQuery(user) && <Route path="/query" component={QueryPage} />}
            <Route path="/admin/:section?">{({ section }) => <AdminPage section={section} />}</Route>
            <Empty icon={Compass} title="There is no such page, or your role may not see it">
              <Link href="/">Go to the DAGs</Link>
            </Empty>
          </Switch>
        </Boundary>
      </main>
    </div>
  );
}
