apiVersion: v1
kind: Service
metadata:
  name: booking
spec:
  selector:
    app: booking
  ports:
    - name: http
      port: 80
      targetPort: 8080
