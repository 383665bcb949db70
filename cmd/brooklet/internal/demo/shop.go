package demo

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"
)

// The sources that scenarios write to.
const (
	customers = "CUSTOMERS"
	orders    = "ORDERS"
	payments  = "PAYMENTS"
)

// regulars is how many customers the shop opens with.
const regulars = 24

// shop makes up records, and collects them in its outbox.
type shop struct {
	random                     *rand.Rand
	now                        time.Time
	lastOrder, lastCustomer    int
	lost                       int // orders that the join will not give
	names, cities, merchandise []string
	outbox                     []record
}

func newShop(seed uint64) *shop {
	return &shop{
		random: rand.New(rand.NewPCG(seed, 0)), now: time.Now(), lastOrder: 1000,
		names: strings.Fields("Ada Bruno 하늘 Chloé Dev 서준 Emre Freya 지우 Goran Hana Ines " +
			"민재 Jonas Kofi Lena 수아 Mateo Noor Olga 도윤 Priya Quinn Rosa"),
		cities:      strings.Fields("Seoul Busan Lisbon Nairobi Oslo Lima Jeju Toronto"),
		merchandise: strings.Fields("teapot lantern notebook umbrella blanket compass pencils kettle"),
	}
}

// unlucky reports whether the next order has the planted problem. The first few never do.
func (s *shop) unlucky() bool { return s.lastOrder > 1002 && s.random.IntN(7) == 0 }

// loses is unlucky for a problem that keeps the order out of the join.
func (s *shop) loses() bool {
	if !s.unlucky() {
		return false
	}
	s.lost++
	return true
}

func (s *shop) pick(words []string) string { return words[s.random.IntN(len(words))] }

func (s *shop) regular() string { return customerID(1 + s.random.IntN(regulars)) }

func customerID(n int) string { return fmt.Sprintf("c-%02d", n) }

// add returns the record's place in the outbox, which is valid until the next add.
func (s *shop) add(source, key, value string) *record {
	s.outbox = append(s.outbox, record{source: source, key: key, value: value, at: s.now})
	return &s.outbox[len(s.outbox)-1]
}

func (s *shop) addCustomer() *record {
	s.lastCustomer++
	value := fmt.Sprintf(`{"NAME":%q,"CITY":%q}`, s.names[(s.lastCustomer-1)%len(s.names)], s.pick(s.cities))
	return s.add(customers, strconv.Quote(customerID(s.lastCustomer)), value)
}

func (s *shop) addRegulars() {
	for range regulars {
		s.addCustomer()
	}
}

func (s *shop) addOrder(customer string) *record {
	s.lastOrder++
	value := fmt.Sprintf(`{"CUSTOMER_ID":%q,"ITEM":%q,"AMOUNT":%d.%d0}`, customer, s.pick(s.merchandise), 3+s.random.IntN(90), s.random.IntN(10))
	return s.add(orders, strconv.Itoa(s.lastOrder), value)
}
