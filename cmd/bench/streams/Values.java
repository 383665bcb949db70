import java.io.IOException;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;

/** The peer's typed records. What it stores or repartitions holds only the fields that its query needs. */
public final class Values {
    public static final class Order implements Codecs.Value {
        public long ID, CUSTOMER;
        public String ITEM;
        public int QUANTITY;
        public double PRICE;

        public void read(Codecs.Format in) throws IOException {
            ID = in.getLong();
            CUSTOMER = in.getLong();
            ITEM = in.getString();
            QUANTITY = (int) in.getLong();
            PRICE = in.getDouble();
        }
    }

    public static final class Customer implements Codecs.Value {
        public String NAME, TIER;

        public void read(Codecs.Format in) throws IOException { NAME = in.getString(); TIER = in.getString(); }
        public void write(Codecs.Format out) throws IOException { out.put(NAME); out.put(TIER); }
    }

    public static final class Payment implements Codecs.Value {
        public double AMOUNT;
        public String METHOD;

        public void read(Codecs.Format in) throws IOException { AMOUNT = in.getDouble(); METHOD = in.getString(); }
        public void write(Codecs.Format out) throws IOException { out.put(AMOUNT); out.put(METHOD); }
    }

    public record Product(String TITLE) implements Codecs.Value {}

    public record Enriched(long ID, String ITEM, double PRICE, String NAME, String TIER) implements Codecs.Value {
        static Enriched of(Order o, Customer c) { return new Enriched(o.ID, o.ITEM, o.PRICE, c.NAME, c.TIER); }

        public void write(Codecs.Format out) throws IOException { out.put(ID); out.put(ITEM); out.put(PRICE); out.put(NAME); out.put(TIER); }
    }

    public record Paid(String ITEM, double AMOUNT, String METHOD) implements Codecs.Value {
        static Paid of(String item, Payment p) { return new Paid(item, p.AMOUNT, p.METHOD); }
    }

    /** An order on its way through the three-way join. */
    public static final class Sale implements Codecs.Value {
        public long ID;
        public double PRICE;
        public String NAME = "", TITLE;

        static Sale of(Order o) {
            Sale sale = new Sale();
            sale.ID = o.ID;
            sale.PRICE = o.PRICE;
            return sale;
        }

        Sale to(Customer c) { NAME = c.NAME; return this; }
        Sale ofProduct(Product p) { TITLE = p.TITLE; return this; }

        public void read(Codecs.Format in) throws IOException { ID = in.getLong(); PRICE = in.getDouble(); NAME = in.getString(); }
        public void write(Codecs.Format out) throws IOException { out.put(ID); out.put(PRICE); out.put(NAME); }
    }

    public static final class Totals implements Codecs.Value {
        public long ORDERS;
        public int UNITS;
        public String ITEM;

        static Totals add(Long key, Order o, Totals t) { return t.add(1, o.QUANTITY, o.ITEM); }
        static Totals merge(Long key, Totals t, Totals later) { return t.add(later.ORDERS, later.UNITS, later.ITEM); }

        private Totals add(long orders, int units, String item) {
            ORDERS += orders;
            UNITS += units;
            ITEM = item;
            return this;
        }

        public void read(Codecs.Format in) throws IOException { add(in.getLong(), (int) in.getLong(), in.getString()); }
        public void write(Codecs.Format out) throws IOException { out.put(ORDERS); out.put(UNITS); out.put(ITEM); }
    }

    public record WindowTotals(long ORDERS, int UNITS, String ITEM, long SINCE) implements Codecs.Value {}

    public static final class Wide implements Codecs.Value {
        public long C0, C1, C2, C3, C4, C5, C6, C7, C8, C9, C10, C11, C12,
            C13, C14, C15, C16, C17, C18, C19, C20, C21, C22, C23, C24;
        public String C25, C26, C27, C28, C29, C30, C31, C32, C33, C34, C35, C36, C37,
            C38, C39, C40, C41, C42, C43, C44, C45, C46, C47, C48, C49;
        public int C50, C51, C52, C53, C54, C55, C56, C57, C58, C59, C60, C61, C62,
            C63, C64, C65, C66, C67, C68, C69, C70, C71, C72, C73, C74;
        public double C75, C76, C77, C78, C79, C80, C81, C82, C83, C84, C85, C86, C87,
            C88, C89, C90, C91, C92, C93, C94, C95, C96, C97, C98, C99;
        public String NAME;

        Wide to(Customer c) { NAME = c.NAME; return this; }
    }

    public static final class Entry {
        public String ITEM;
        public int QUANTITY;
        public BigDecimal PRICE;
    }

    public static final class Address {
        public String CITY;
        public int ZIP;
    }

    public static final class Basket implements Codecs.Value {
        public List<Entry> ENTRIES;
        public Map<String, String> TAGS;
        public Address ADDRESS;
        public BigDecimal TOTAL, RATE;
    }

    public record Taxed(List<Entry> ENTRIES, Map<String, String> TAGS, String CITY, BigDecimal TAX, String NAME) implements Codecs.Value {
        static Taxed of(Basket b, Customer c) { return new Taxed(b.ENTRIES, b.TAGS, b.ADDRESS.CITY, b.TOTAL.multiply(b.RATE), c.NAME); }
    }
}
