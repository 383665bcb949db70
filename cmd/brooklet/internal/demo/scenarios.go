package demo

import (
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"
	"time"
)

// Scenario is a join, the traffic for it, and a problem to discover.
type Scenario struct {
	Name, About string
	// Join is the statement that makes the stream Result.
	Join, Result string
	// Puzzle says what to look for, and Answer gives it away.
	Puzzle, Answer string

	sources    string      // SQL
	open, step func(*shop) // write what the shop starts with; write one order
}

const (
	createOrders = `CREATE STREAM orders (order_id INT KEY, customer_id STRING, item STRING, amount DECIMAL(9, 2))
  WITH (KAFKA_TOPIC = 'orders', VALUE_FORMAT = 'AVRO', PARTITIONS = 3);`
	createCustomers = `CREATE TABLE customers (id STRING PRIMARY KEY, name STRING, city STRING)
  WITH (KAFKA_TOPIC = 'customers', VALUE_FORMAT = 'AVRO', PARTITIONS = 3);`
	createPayments = `CREATE STREAM payments (order_id INT KEY, method STRING)
  WITH (KAFKA_TOPIC = 'payments', VALUE_FORMAT = 'AVRO', PARTITIONS = 3);`

	joinCustomers = `CREATE STREAM deliveries AS
  SELECT o.customer_id, o.order_id, o.item, o.amount, c.name, c.city
  FROM orders o %s customers c ON o.customer_id = c.id;`
	joinPayments = `CREATE STREAM paid_orders AS
  SELECT o.order_id AS order_id, o.item, o.amount, p.method
  FROM orders o JOIN payments p WITHIN 10 SECONDS GRACE PERIOD 1 MINUTE ON o.order_id = p.order_id;`

	numbersSkipped = "Some order numbers never show up. Where do those orders go?"
)

// Scenarios lists the scenarios. The first is the default.
func Scenarios() []Scenario {
	withCustomers := func(kind string, s Scenario) Scenario {
		s.sources, s.Join, s.Result = createOrders+createCustomers, fmt.Sprintf(joinCustomers, kind), "deliveries"
		if s.open == nil {
			s.open = (*shop).addRegulars
		}
		return s
	}
	return []Scenario{
		withCustomers("JOIN", Scenario{
			Name: "shop", About: "orders meet their customers", Puzzle: numbersSkipped, step: orderBeforeSignUp,
			Answer: "A first-time customer's order is written just before the customer is. A stream-table join looks the row up " +
				"once, at the order's time, and a later row changes nothing. Write the customer first, or use LEFT JOIN to keep the order.",
		}),
		withCustomers("LEFT JOIN", Scenario{
			Name: "phone", About: "orders come from the web and by phone", step: orderWithRetypedKey,
			Puzzle: "Some orders have no name, though every customer is in the table. Why?",
			Answer: "Orders by phone have the customer's id in upper case, or with a space after it, and keys match byte for byte. " +
				"Join ON LCASE(TRIM(o.customer_id)) = c.id, or mend the producer.",
		}),
		{
			Name: "payments", About: "orders meet their payments within a window", Puzzle: numbersSkipped, step: orderWithPayment,
			sources: createOrders + createPayments, Join: joinPayments, Result: "paid_orders",
			Answer: "A bank transfer is stamped 15 to 30 seconds after its order, and the join's window is 10 seconds. Widen WITHIN.",
		},
		withCustomers("JOIN", Scenario{
			Name: "import", About: "customers are imported by a Python program", open: importByCRC32,
			step:   func(s *shop) { s.addOrder(s.regular()) },
			Puzzle: "Every order finds its customer here, but ksqlDB would lose most of them. Why?",
			Answer: "The import places keys by CRC32, as librdkafka does by default, and the join's other side by Java's murmur2, so equal keys " +
				"lie in different partitions. brooklet moves them, and raises a finding. Set partitioner=murmur2_random in the producer.",
		}),
		withCustomers("JOIN", Scenario{
			Name: "kiosk", About: "a new kiosk has begun to send orders", Puzzle: numbersSkipped, step: orderSometimesAsJSON,
			Answer: "The kiosk writes JSON to a topic of Avro. The query skips those records, and lists each in the processing log. " +
				"Give the kiosk an Avro serializer.",
		}),
	}
}

func orderBeforeSignUp(s *shop) {
	if !s.loses() {
		s.addOrder(s.regular())
		return
	}
	s.addOrder(customerID(s.lastCustomer + 1))
	s.addCustomer().at = s.now.Add(time.Millisecond)
}

func orderWithRetypedKey(s *shop) {
	id := s.regular()
	if s.unlucky() {
		id = s.pick([]string{strings.ToUpper(id), id + " "})
	}
	s.addOrder(id)
}

func orderWithPayment(s *shop) {
	method, delay := s.pick([]string{"card", "wallet"}), 1+s.random.IntN(8)
	if s.loses() {
		method, delay = "transfer", 15+s.random.IntN(16)
	}
	s.addOrder(s.regular()).at = s.now.Add(-time.Duration(delay) * time.Second)
	s.add(payments, strconv.Itoa(s.lastOrder), fmt.Sprintf(`{"METHOD":%q}`, method))
}

func importByCRC32(s *shop) {
	for range regulars {
		s.addCustomer().place = func(key []byte) int32 { return int32(crc32.ChecksumIEEE(key) % partitions) }
	}
}

func orderSometimesAsJSON(s *shop) {
	fromKiosk := s.loses()
	s.addOrder(s.regular()).raw = fromKiosk
}
