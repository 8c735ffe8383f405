import { TriangleAlert } from "lucide-react";
import { Component, type ReactNode } from "react";

import { Button, Empty } from "../ui";

interface Props {
  /** Moving to another place clears the failure. */
  place: string;
  children: ReactNode;
}

/** Catches a page that fails, so that the others can still be reached. */
export class Boundary extends Component<Props, { error?: Error }> {
  state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error) {
    return { error };
  }

  componentDidUpdate({ place }: Props) {
    if (this.state.error && place !== this.props.place) this.setState({ error: undefined });
  }

  render() {
    if (!this.state.error) return this.props.children;
    return (
      <Empty icon={TriangleAlert} title="This page could not be shown">
        <p role="alert">{this.state.error.message}</p>
        <Button onClick={() => location.reload()}>Reload</Button>
      </Empty>
    );
  }
}
