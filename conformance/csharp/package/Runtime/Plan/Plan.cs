using System;

namespace Tightwire
{
    /// <summary>A valid plan. It never changes, so any links and threads may share it.</summary>
    public sealed class Plan
    {
        private const uint Magic = 0x4C505754;

        internal readonly Bytes File;
        internal readonly Node[] Nodes;
        internal readonly EntropyModel Model;
        internal readonly Node ExceptionNode;

        /// <summary>Null where that direction is not modelled.</summary>
        internal readonly Direction ToServer, ToClient;

        private Plan(Bytes file)
        {
            File = file;
            var envelope = new ProtoMessage(file);
            Bytes body = envelope.Delimited(3);
            Id = envelope.UInt64(4);
            PlanException.Require(envelope.UInt32(1) == Magic, "not a plan file");
            PlanException.Require(envelope.UInt32(2) == Limits.FormatVersion, "another version");
            PlanException.Require(Id == (SipKey.Zero.Hash(Limits.FormatVersion, body) | 1),
                                  "damaged");

            var message = envelope.Message(3);
            Model = new EntropyModel(message.Messages(2, table => table.PackedIndexes(1)),
                                     message.Repeated(3, map => map));
            Nodes = message.Messages(1, node => new Node(node));
            PlanException.Require(Nodes.Length <= 65536, "too many nodes");
            for (int i = 0; i < Nodes.Length; i++) Nodes[i].Resolve(this, i);
            foreach (Node node in Nodes) new NodeValidator(node, Model).Validate();

            ToServer = message.Has(4) ? new Direction(this, message.Message(4)) : null;
            ToClient = message.Has(5) ? new Direction(this, message.Message(5)) : null;
            ExceptionNode = NodeAt(message.Index(6));
            Lane[] lanes = ExceptionNode.Lanes;
            PlanException.Require(ExceptionNode.Children.Length == 0 && lanes.Length == 3
                                      && !lanes[0].IsText && !lanes[1].IsText && lanes[2].IsText,
                                  "the exception node's shape");

            // For tools, and only checked.
            message.UInt32(7);
            message.PackedFixed64(8);
        }

        /// <summary>Names the plan in the handshake. Never 0.</summary>
        public ulong Id { get; }

        /// <summary>Loads a copy of a file that `tightwire compile` wrote.</summary>
        /// <exception cref="PlanException">The file is not a valid plan.</exception>
        public static Plan Load(byte[] file)
        {
            if (file == null) throw new ArgumentNullException(nameof(file));
            PlanException.Require(file.Length <= Limits.PlanBytes, "too large");
            return new Plan(new Bytes((byte[])file.Clone()));
        }

        /// <summary>A copy of the file, so that a game can store a plan that it fetched.</summary>
        public byte[] ToFile() => File.ToArray();

        internal Node NodeAt(int index)
        {
            PlanException.Require(index < Nodes.Length, "no such node");
            return Nodes[index];
        }
    }

    /// <summary>How the datagrams that go one way are modelled.</summary>
    internal sealed class Direction
    {
        public readonly Plan Plan;
        public readonly Node Root;
        public readonly int BaselineBytes;
        public readonly bool MayGrow;

        public Direction(Plan plan, ProtoMessage message)
        {
            Plan = plan;
            Root = plan.NodeAt(message.Index(1));
            BaselineBytes = message.Index(2);
            MayGrow = message.Bool(3);
            PlanException.Require(Root.Kind != NodeKind.Element, "an element as a root");
            PlanException.Require(BaselineBytes <= 64 << 20, "too many baseline bytes");
        }
    }
}
