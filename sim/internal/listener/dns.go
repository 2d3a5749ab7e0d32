package listener

import (
	"net"
	"net/netip"

	"golang.org/x/net/dns/dnsmessage"
)

// ServeDNS answers queries with the IPv4 addresses that lookup gives, until conn is closed.
func ServeDNS(conn net.PacketConn, lookup func(name string) []string) {
	for packet := make([]byte, 1500); ; {
		n, from, err := conn.ReadFrom(packet)
		if err != nil {
			return
		}
		var query dnsmessage.Message
		if query.Unpack(packet[:n]) != nil || len(query.Questions) != 1 {
			continue
		}
		reply := answer(query, lookup(query.Questions[0].Name.String()))
		if text, err := reply.Pack(); err == nil {
			_, _ = conn.WriteTo(text, from) // a resolver asks again
		}
	}
}

func answer(query dnsmessage.Message, addresses []string) dnsmessage.Message {
	question := query.Questions[0]
	reply := dnsmessage.Message{Header: dnsmessage.Header{ID: query.ID, Response: true, Authoritative: true, RecursionAvailable: true}, Questions: query.Questions}
	if addresses == nil {
		reply.RCode = dnsmessage.RCodeNameError
	}
	for _, text := range addresses {
		if address, _ := netip.ParseAddr(text); address.Is4() && question.Type == dnsmessage.TypeA {
			header := dnsmessage.ResourceHeader{Name: question.Name, Class: question.Class}
			reply.Answers = append(reply.Answers, dnsmessage.Resource{Header: header, Body: &dnsmessage.AResource{A: address.As4()}})
		}
	}
	return reply
}
