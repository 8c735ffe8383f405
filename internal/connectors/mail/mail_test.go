package mail

import (
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"mime"
	"mime/quotedprintable"
	"net"
	"net/http/httptest"
	"net/mail"
	"net/textproto"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/connection"
)

// serveMail stands in for a mail server for one session, and then gives what it was told.
func serveMail(t *testing.T, ssl bool, offers string) (port int, told <-chan []string) {
	web := httptest.NewTLSServer(nil)
	web.Close()
	config := &tls.Config{Certificates: web.TLS.Certificates}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	session := make(chan []string, 1)
	go func() {
		var lines []string
		defer func() { session <- lines }()
		socket, err := listener.Accept()
		if err != nil {
			return
		}
		defer func() { _ = socket.Close() }()
		if ssl {
			socket = tls.Server(socket, config)
		}
		c := textproto.NewConn(socket)
		ask := func(reply string) string {
			_ = c.PrintfLine("%s", reply)
			line, _ := c.ReadLine()
			lines = append(lines, line)
			return line
		}
		for line := ask("220 ready"); line != ""; {
			switch {
			case strings.HasPrefix(line, "EHLO"):
				line = ask("250-hello\r\n250-STARTTLS\r\n250 AUTH " + offers)
			case line == "STARTTLS":
				_ = c.PrintfLine("220 go on")
				c = textproto.NewConn(tls.Server(socket, config))
				line, _ = c.ReadLine()
			case line == "AUTH LOGIN":
				ask("334 VXNlcm5hbWU6")
				ask("334 UGFzc3dvcmQ6")
				line = ask("235 welcome")
			case strings.HasPrefix(line, "AUTH"):
				line = ask("235 welcome")
			case strings.Contains(line, "nobody"):
				line = ask("550 no such user")
			case line == "DATA":
				_ = c.PrintfLine("354 go on")
				data, _ := c.ReadDotBytes()
				lines = append(lines, string(data))
				line = ask("250 taken")
			default:
				line = ask("250 ok")
			}
		}
	}()
	return listener.Addr().(*net.TCPAddr).Port, session
}

func mailConnection(t *testing.T, port int, extras string) connection.Connection {
	conn, err := connection.Parse("mail", fmt.Sprintf("smtp://me:pw@127.0.0.1:%d?from_email=from%%40example.com&%s", port, extras))
	if err != nil {
		t.Fatal(err)
	}
	return conn
}

func TestMailSecurity(t *testing.T) {
	encode := base64.StdEncoding.EncodeToString
	for _, c := range []struct {
		extras, offers string
		ssl            bool
		told, fault    string
	}{
		{extras: "ssl_context=none", ssl: true, offers: "PLAIN LOGIN", told: "AUTH PLAIN " + encode([]byte("\x00me\x00pw"))},
		{extras: "ssl_context=none&disable_ssl=true", offers: "LOGIN", told: "STARTTLS AUTH LOGIN " + encode([]byte("me")) + " " + encode([]byte("pw"))},
		{extras: "disable_ssl=True&disable_tls=true", offers: "PLAIN", told: "RCPT TO:<a@example.com> DATA"},
		{ssl: true, fault: "certificate"},
		{extras: "disable_ssl=true", fault: "certificate"},
		{fault: "disable_ssl"},
	} {
		port, told := serveMail(t, c.ssl, c.offers)
		err := Send(t.Context(), mailConnection(t, port, c.extras), Message{To: []string{"a@example.com"}}, map[string]bool{})
		session := strings.Join(<-told, " ")
		if (err == nil) != (c.fault == "") || !strings.Contains(fmt.Sprint(err), c.fault) || !strings.Contains(session, c.told) || err != nil && strings.Contains(session, "AUTH") {
			t.Errorf("%+v: got %v after %q", c, err, session)
		}
	}
}

func TestMailKeepsTextAsTextAndPassesOverBadAddresses(t *testing.T) {
	m := Message{
		ID: "key-1", Subject: "é failed\r\nBcc: x@example.com", Body: "é=\n.\nQUIT\n",
		To: []string{"nobody@example.com", "Ann <a@example.com>, done@example.com", "b@example.com\r\nBcc: x@example.com"},
	}
	port, told := serveMail(t, false, "PLAIN")
	reached := map[string]bool{"done@example.com": true}
	err := Send(t.Context(), mailConnection(t, port, "disable_ssl=true&disable_tls=true"), m, reached)
	if text := fmt.Sprint(err); !strings.Contains(text, "no such user") || !strings.Contains(text, "not a mail address") || len(reached) != 2 || !reached["a@example.com"] {
		t.Fatalf("got %v, and reached %v", err, reached)
	}
	session := <-told
	if got := strings.Join(session[3:6], " "); got != "RCPT TO:<nobody@example.com> RCPT TO:<a@example.com> DATA" {
		t.Fatalf("the envelope is %s", got)
	}
	sent, err := mail.ReadMessage(strings.NewReader(session[6]))
	if err != nil {
		t.Fatal(err)
	}
	subject, _ := new(mime.WordDecoder).DecodeHeader(sent.Header.Get("Subject"))
	body, _ := io.ReadAll(quotedprintable.NewReader(sent.Body))
	if subject != m.Subject || string(body) != m.Body || sent.Header.Get("Bcc") != "" || sent.Header.Get("Message-ID") != "<key-1@example.com>" {
		t.Errorf("the mail is:\n%s", session[6])
	}
}

func TestTestingMailLogsInAndSendsNothing(t *testing.T) {
	port, told := serveMail(t, true, "PLAIN")
	err := Test(t.Context(), mailConnection(t, port, "ssl_context=none"))
	if session := strings.Join(<-told, " "); err != nil || !strings.Contains(session, "AUTH") || strings.Contains(session, "MAIL") {
		t.Errorf("got %v after %q", err, session)
	}
	port, _ = serveMail(t, true, "PLAIN")
	if err := Test(t.Context(), mailConnection(t, port, "")); !strings.Contains(fmt.Sprint(err), "certificate") {
		t.Errorf("an unknown certificate gave %v", err)
	}
}

func TestASilentServerTimesOut(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	err = Test(t.Context(), mailConnection(t, listener.Addr().(*net.TCPAddr).Port, "timeout=0.1"))
	if !strings.Contains(fmt.Sprint(err), "timeout") {
		t.Errorf("got %v", err)
	}
}
