import { Globe, LogOut, Moon, Sun, SunMoon, WifiOff } from "lucide-react";
import { Link, useLocation } from "wouter";

import { useAction } from "../api/action";
import { api } from "../api/client";
import { forgetDraft } from "../query/draft";
import { useTheme, useZone } from "../session/preferences";
import { mayQuery, type User } from "../session/user";
import { Button, Dialog, ErrorNote } from "../ui";
import logo from "./logo.svg";

const themeIcons = { system: SunMoon, light: Sun, dark: Moon };

export function TopBar({ user, lost }: { user: User; lost: boolean }) {
  const [location, navigate] = useLocation();
  const [theme, nextTheme] = useTheme();
  const [zone, nextZone] = useZone();
  const logout = useAction(async () => {
    await api("/api/pintail/logout", { method: "POST" });
    // SQL may hold secrets, which the next person at this browser must not find.
    if (location === "/query") navigate("/", { replace: true });
    forgetDraft(user.username);
  });
  const section = location.startsWith("/dags/") ? "/" : `/${location.split("/")[1]}`;
  const admin = user.role === "admin";
  const pages = {
    "/": "DAGs",
    "/tables": "Tables",
    ...(mayQuery(user) && { "/query": "Query" }),
    "/admin": admin ? "Admin" : "Settings",
  };
  return (
    <header className="top">
      <Link href="/" className="top-brand row wide-only">
        <img src={logo} alt="" width={24} height={24} />
        Pintail
      </Link>
      <nav className="grow" aria-label="Main">
        {Object.entries(pages).map(([href, name]) => (
          <Link key={href} href={href} aria-current={href === section ? "page" : undefined}>
            {name}
          </Link>
        ))}
      </nav>
      <span role="status">
        {lost && (
          <span className="state-badge top-lost" data-state="up_for_retry">
            <WifiOff /> Reconnecting to the server…
          </span>
        )}
      </span>
      <Button variant="ghost" icon={Globe} label={`Times: ${zone}`} onClick={nextZone}>
        <span className="wide-only">{zone === "UTC" ? "UTC" : "Local"}</span>
      </Button>
      <Button variant="ghost" icon={themeIcons[theme]} label={`Theme: ${theme}`} onClick={nextTheme} />
      <span className="top-user muted clip wide-only" title={`Role: ${user.role}`}>
        {user.username}
      </span>
      <Button variant="ghost" icon={LogOut} label="Log out" busy={logout.isPending} onClick={() => logout.mutate()} />
      {logout.error && (
        <Dialog title="You are still logged in" onClose={logout.reset}>
          <ErrorNote error={logout.error} />
          <p>Only the server can end your login. Log out again when it answers.</p>
        </Dialog>
      )}
    </header>
  );
}
