<View>
  <Labels name="label" toName="text">
    <Label value="Date"/>
    <Label value="Place"/>
    <Label value="Goods"/>
  </Labels>
  <Text name="text" value="$text"/>
</View>
