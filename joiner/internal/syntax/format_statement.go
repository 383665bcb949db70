package syntax

func (f *formatter) statement(s Statement) {
	switch s := s.(type) {
	case *Query:
		f.query(s)
	case *CreateSource:
		f.write("CREATE ")
		f.writeIf(s.OrReplace, "OR REPLACE ")
		f.writeIf(s.ReadOnly, "SOURCE ")
		f.write(s.Kind, ifNotExists(s.IfNotExists), s.Name)
		writeOptionalList(f, " (", s.Columns, ")")
		f.with(s.With)
	case *CreateAs:
		f.write(&CreateSource{Kind: s.Kind, OrReplace: s.OrReplace, IfNotExists: s.IfNotExists, Name: s.Name, With: s.With})
		f.write(" AS ", s.Query)
	case *AlterSource:
		f.write("ALTER ", s.Kind, " ", s.Name)
		for i, column := range s.Add {
			f.writeIf(i > 0, ",")
			f.write(" ADD COLUMN ", column)
		}
	case *DropSource:
		f.write("DROP ", s.Kind, ifExists(s.IfExists), s.Name)
		f.writeIf(s.DeleteTopic, " DELETE TOPIC")
	case *CreateType:
		f.write("CREATE TYPE", ifNotExists(s.IfNotExists), s.Name, " AS ", s.Type)
	case *DropType:
		f.write("DROP TYPE", ifExists(s.IfExists), s.Name)
	case *CreateConnector:
		f.writeIf(s.Sink, "CREATE SINK")
		f.writeIf(!s.Sink, "CREATE SOURCE")
		f.write(" CONNECTOR", ifNotExists(s.IfNotExists), s.Name)
		f.with(s.With)
	case *DropConnector:
		f.write("DROP CONNECTOR", ifExists(s.IfExists), s.Name)
	case *InsertSelect:
		f.write("INSERT INTO ", s.Target)
		f.with(s.With)
		f.write(" ", s.Query)
	case *InsertValues:
		f.write("INSERT INTO ", s.Target)
		writeOptionalList(f, " (", s.Columns, ")")
		writeList(f, " VALUES (", asValues(s.Values), ")")
	case *Show:
		f.write("SHOW ", s.What)
		f.writeIf(s.Extended, " EXTENDED")
	case *DescribeSource:
		f.write("DESCRIBE ", s.Name)
		f.writeIf(s.Extended, " EXTENDED")
	case *DescribeAll:
		f.write("DESCRIBE ", s.Kind, "S")
		f.writeIf(s.Extended, " EXTENDED")
	case *DescribeFunction:
		f.write("DESCRIBE FUNCTION ", s.Name)
	case *DescribeConnector:
		f.write("DESCRIBE CONNECTOR ", s.Name)
	case *Explain:
		f.writeIf(s.Statement == nil, "EXPLAIN ", s.QueryID)
		f.writeIf(s.Statement != nil, "EXPLAIN ", s.Statement)
	case *Print:
		f.write("PRINT ", QuoteString(s.Topic.Name))
		f.writeIf(s.FromBeginning, " FROM BEGINNING")
		f.writeIf(s.Interval > 1, " INTERVAL ", s.Interval)
		f.writeIf(s.Limit > 0, " LIMIT ", s.Limit)
	case *ControlQuery:
		f.writeIf(s.All, s.Action, " ALL")
		f.writeIf(!s.All, s.Action, " ", s.QueryID)
	case *Set:
		f.write("SET ", QuoteString(s.Name.Name), " = ", QuoteString(s.Value))
	case *Unset:
		f.write("UNSET ", QuoteString(s.Name.Name))
	case *AlterSystem:
		f.write("ALTER SYSTEM ", QuoteString(s.Name.Name), " = ", QuoteString(s.Value))
	case *Define:
		f.write("DEFINE ", s.Name.Name, " = ", QuoteString(s.Value))
	case *Undefine:
		f.write("UNDEFINE ", s.Name.Name)
	case *RunScript:
		f.write("RUN SCRIPT ", QuoteString(s.File))
	case *Spool:
		f.writeIf(s.File == "", "SPOOL OFF")
		f.writeIf(s.File != "", "SPOOL ", QuoteString(s.File))
	default:
		f.assertion(s)
	}
}

func (f *formatter) assertion(s Statement) {
	f.write("ASSERT ")
	switch s := s.(type) {
	case *AssertTopic:
		f.writeIf(s.NotExists, "NOT EXISTS ")
		f.write("TOPIC ", QuoteString(s.Topic.Name))
		f.with(s.With)
		f.writeIf(s.Timeout != nil, " TIMEOUT ", s.Timeout)
	case *AssertSchema:
		f.writeIf(s.NotExists, "NOT EXISTS ")
		f.write("SCHEMA")
		f.writeIf(s.Subject.Name != "", " SUBJECT ", QuoteString(s.Subject.Name))
		f.writeIf(s.ID != nil, " ID ", s.ID)
		f.writeIf(s.Timeout != nil, " TIMEOUT ", s.Timeout)
	case *AssertValues:
		opening := " VALUES ("
		if s.Tombstone {
			f.write("NULL ")
			opening = " KEY ("
		}
		f.write("VALUES ", s.Source)
		writeOptionalList(f, " (", s.Columns, ")")
		writeList(f, opening, asValues(s.Values), ")")
	case *AssertSource:
		f.write(s.Kind, " ", s.Name)
		writeOptionalList(f, " (", s.Columns, ")")
		f.with(s.With)
	}
}

func ifNotExists(present bool) string {
	if present {
		return " IF NOT EXISTS "
	}
	return " "
}

func ifExists(present bool) string {
	if present {
		return " IF EXISTS "
	}
	return " "
}

func (f *formatter) with(properties []*Property) { writeOptionalList(f, " WITH (", properties, ")") }

func (f *formatter) query(q *Query) {
	writeList(f, "SELECT ", q.Items, " FROM ")
	f.write(q.From)
	for _, join := range q.Joins {
		f.write(" ", join)
	}
	f.writeIf(q.Window != nil, " ", q.Window)
	f.writeIf(q.Where != nil, " WHERE ", q.Where)
	writeOptionalList(f, " GROUP BY ", asValues(q.GroupBy), "")
	writeOptionalList(f, " PARTITION BY ", asValues(q.PartitionBy), "")
	f.writeIf(q.Having != nil, " HAVING ", q.Having)
	f.writeIf(q.Emit == EmitChanges, " EMIT CHANGES")
	f.writeIf(q.Emit == EmitFinal, " EMIT FINAL")
	f.writeIf(q.Limit != nil, " LIMIT ", q.Limit)
}

// clause writes a node that is neither a statement nor an expression.
func (f *formatter) clause(n Node) {
	switch n := n.(type) {
	case *SelectItem:
		f.writeIf(n.Source.Name != "", n.Source, ".")
		f.writeIf(n.Expr != nil, n.Expr)
		f.writeIf(n.Expr != nil && n.Star, "->")
		f.writeIf(n.Star, "*")
		f.writeIf(n.Alias.Name != "", " AS ", n.Alias)
	case *Source:
		f.write(n.Name)
		f.writeIf(n.Alias.Name != "", " AS ", n.Alias)
	case *Join:
		f.write(n.Kind, " JOIN ", n.Source)
		f.writeIf(n.Within != nil, " ", n.Within)
		f.write(" ON ", n.On)
	case *Within:
		f.writeIf(n.Before == n.After, "WITHIN ", n.Before)
		f.writeIf(n.Before != n.After, "WITHIN (", n.Before, ", ", n.After, ")")
		f.writeIf(n.Grace != nil, " GRACE PERIOD ", n.Grace)
	case *Window:
		f.write("WINDOW ", n.Kind, " (")
		f.writeIf(n.Kind != Session, "SIZE ")
		f.write(n.Size)
		f.writeIf(n.Advance != nil, ", ADVANCE BY ", n.Advance)
		f.writeIf(n.Retention != nil, ", RETENTION ", n.Retention)
		f.writeIf(n.Grace != nil, ", GRACE PERIOD ", n.Grace)
		f.write(")")
	case *Duration:
		f.write(n.Count, " ", unitName(n.Unit))
	case *Property:
		name := QuoteName(n.Name.Name)
		if name != n.Name.Name {
			name = QuoteString(n.Name.Name)
		}
		f.write(name, "=", n.Value)
	case *ColumnDef:
		f.write(n.Name, " ", n.Type)
		f.writeIf(n.Constraint != NoConstraint, " ", n.Constraint)
		f.writeIf(n.Constraint == Header, "(", QuoteString(n.HeaderKey), ")")
	case *Type:
		f.dataType(n)
	}
}

func (f *formatter) dataType(t *Type) {
	switch {
	case t.Name == "DECIMAL":
		f.write("DECIMAL(", t.Precision, ", ", t.Scale, ")")
	case t.Name == "ARRAY":
		f.write("ARRAY<", t.Elem, ">")
	case t.Name == "MAP":
		f.write("MAP<", t.Key, ", ", t.Elem, ">")
	case t.Name != "STRUCT":
		f.write(QuoteName(t.Name))
	case len(t.Fields) == 0:
		f.write("STRUCT< >")
	default:
		writeList(f, "STRUCT<", t.Fields, ">")
	}
}
