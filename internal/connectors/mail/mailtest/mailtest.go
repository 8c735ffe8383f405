// Package mailtest stands in for a mail server, for tests and benchmarks.
package mailtest

import (
	"encoding/base64"
	"fmt"
	"net"
	"net/textproto"
	"slices"
	"strings"
	"sync"
)

// A Server takes mail on a loopback port, with no encryption. It refuses addresses that have "nobody" in them.
type Server struct {
	net.Listener
	admits func(login string) bool

	mu    sync.Mutex
	mails []string
}

// Start starts a server. If admits is set, it is asked about each XOAUTH2 login.
func Start(admits func(login string) bool) (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &Server{Listener: listener, admits: admits}
	go func() {
		for socket, err := s.Accept(); err == nil; socket, err = s.Accept() {
			go s.serve(textproto.NewConn(socket))
		}
	}()
	return s, nil
}

// URI returns a connection to the server, to which more extras can be added with &.
func (s *Server) URI() string {
	return fmt.Sprintf("smtp://%s?from_email=pintail%%40example.com&disable_ssl=true&disable_tls=true", s.Addr())
}

// Mails returns what has been sent.
func (s *Server) Mails() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.mails)
}

func (s *Server) serve(c *textproto.Conn) {
	defer func() { _ = c.Close() }()
	for reply := "220 ready"; c.PrintfLine("%s", reply) == nil; {
		line, err := c.ReadLine()
		if err != nil {
			return
		}
		reply = s.answer(c, line)
	}
}

func (s *Server) answer(c *textproto.Conn, line string) string {
	switch encoded, isLogin := strings.CutPrefix(line, "AUTH XOAUTH2 "); {
	case strings.HasPrefix(line, "EHLO"):
		return "250-hello\r\n250 AUTH XOAUTH2"
	case isLogin:
		if login, err := base64.StdEncoding.DecodeString(encoded); err != nil || s.admits == nil || !s.admits(string(login)) {
			return "535 not accepted"
		}
		return "235 welcome"
	case strings.Contains(line, "nobody"):
		return "550 no such user"
	case line == "QUIT":
		return "221 goodbye"
	case line == "DATA":
		_ = c.PrintfLine("354 go on") // The next read finds a broken socket.
		if data, err := c.ReadDotBytes(); err == nil {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.mails = append(s.mails, string(data))
		}
	}
	return "250 ok"
}
